package home

import (
	"path/filepath"
	"runtime"
	"strings"
)

// pnpmSettings is the file that pnpm reads before version 11, and npm does not.
var pnpmSettings = map[bool]string{false: ".config", true: "Library/Preferences"}[runtime.GOOS == "darwin"] + "/pnpm/rc"

// settingsFiles are copied line by line, without their credentials.
var settingsFiles = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", pnpmSettings, configFolder + "/go/env",
	".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf", ".config/uv/uv.toml", ".condarc",
	".cargo/config.toml", ".cargo/config", ".gradle/gradle.properties", ".m2/settings.xml", ".m2/toolchains.xml", ".gemrc",
	".config/mise/config.toml", ".tool-versions", ".asdfrc", ".nvmrc", ".node-version", ".python-version", ".ruby-version",
}

func (h *Home) copySettings(top string) {
	for _, name := range settingsFiles {
		source, key, added := h.user.Path(name), name, ""
		if name == pnpmSettings {
			// Left to itself, pnpm would make a store in the project, which is another mount than the home.
			added = "store-dir=" + h.Path(pnpmStore) + "\n"
			key += " with " + added
		} else if !exists(source) && h.record.Stamps[name] == "" {
			continue
		}
		// A link is what an earlier run had, which was granted the user's own file.
		info, err := h.root.Lstat(name)
		if !h.changed(key, source) && err == nil && info.Mode().IsRegular() {
			continue
		}
		text := readFile(source)
		if strings.HasSuffix(name, ".xml") {
			text = filterMaven(text)
		} else {
			text = added + filterLines(text)
		}
		if text == "" {
			_ = h.root.Remove(name)
		} else {
			_ = h.write(name, strings.NewReader(text), 0o600)
		}
	}
	h.copyGitConfig(top)
	h.showUsersPythonPackages()
}

// showUsersPythonPackages keeps what `pip install --user` has installed importable, though that command now installs
// into the project's home.
func (h *Home) showUsersPythonPackages() {
	library := h.user.Path(".local/lib")
	if !exists(library) || !h.changed("Python's packages", library) {
		return
	}
	sites, _ := filepath.Glob(filepath.Join(library, "python*/site-packages"))
	for _, site := range sites {
		_ = h.write(filepath.Join(installs, "lib", site[len(library):], "user.pth"), strings.NewReader(site+"\n"), 0o600)
	}
}

// Settings returns the user's files of settings and logins for toolchains, each with its usual path.
func (u User) Settings() (all []Mapping) {
	for _, name := range append([]string{".gitconfig", ".cargo/credentials.toml", ".netrc"}, settingsFiles...) {
		if source := u.Path(name); exists(source) {
			all = append(all, Mapping{filepath.Join(u.Home, name), source})
		}
	}
	return all
}
