package home

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// toolchains are the places in a home folder where version managers and installers keep programs. None holds
// credentials or the user's own work.
var toolchains = strings.Fields(`.rustup .pyenv .rbenv .nodenv .goenv .jenv .nvm .fnm .volta .asdf .sdkman .jdks
	.ghcup .opam .rvm .gem/ruby .nix-profile sdk .local/lib .local/pipx/venvs .local/pipx/shared
	.local/share/fnm .local/share/pipx/venvs .local/share/pipx/shared .local/share/uv/python .local/share/uv/tools
	.local/share/mise/installs .local/share/mise/plugins .local/share/mise/shims .local/share/gem/ruby
	.local/share/pnpm/global Library/pnpm/global Library/Java Library/Python Library/Android/sdk Android/Sdk
	.config/git/ignore .config/git/attributes`)

// toolchainVariables name the top of a toolchain.
var toolchainVariables = strings.Fields(`GOROOT JAVA_HOME RUSTUP_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DIR
	ASDF_DATA_DIR MISE_INSTALLS_DIR CONDA_PREFIX VIRTUAL_ENV GEM_HOME SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO`)

// A Mapping says that the code is to see, at Path, what the user has at Source.
type Mapping struct{ Path, Source string }

// Toolchains returns what the code must be able to read so that it runs the programs which the user runs.
// isHidden reports whether the code could not see a path otherwise, and top is the checkout that it may write.
// resolve does what [roots.Real] does.
func (u User) Toolchains(top string, isHidden func(path string) bool, resolve func(path string) string) []Mapping {
	f := &finder{user: u, top: top, isHidden: isHidden, resolve: resolve}
	for _, name := range toolchains {
		if source := u.Path(name); exists(source) {
			f.add(source)
			f.found = append(f.found, Mapping{filepath.Join(u.Home, name), source})
		}
	}
	for _, variable := range toolchainVariables {
		f.add(os.Getenv(variable))
	}
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if dir = filepath.Clean(dir); f.isOutside(dir) && (isHidden(dir) || isHidden(resolve(dir))) {
			dirs = append(dirs, dir)
			f.addPrograms(dir)
		}
	}
	for _, dir := range append(dirs, "/usr/local/bin") {
		f.followLinksIn(dir)
	}
	f.addPythonOf(os.Getenv("VIRTUAL_ENV"))
	f.addPythonOf(filepath.Join(top, ".venv"))
	f.addPythonOf(filepath.Join(top, "venv"))
	return f.found
}

type finder struct {
	user     User
	top      string
	isHidden func(string) bool
	resolve  func(string) string
	found    []Mapping
}

// isOutside reports whether path is absolute and out of confined code's reach, so that the code cannot have chosen it.
func (f *finder) isOutside(path string) bool {
	return filepath.IsAbs(path) && (f.top == "" || !roots.Within(f.top, path))
}

// isTooWide reports whether a folder holds more of the user's than programs.
func (f *finder) isTooWide(dir string) bool {
	dir = f.resolve(dir)
	holds := func(name string) bool { return roots.Within(dir, f.resolve(f.user.Path(name))) }
	return slices.ContainsFunc([]string{".", ".local/share", ".config", ".cache", ".cargo", "go", "Library"}, holds)
}

func (f *finder) has(path string) bool {
	return slices.ContainsFunc(f.found, func(m Mapping) bool { return roots.Within(m.Path, path) })
}

func (f *finder) add(path string) {
	if path = filepath.Clean(path); f.isOutside(path) && !f.has(path) && exists(path) && !f.isTooWide(path) {
		f.found = append(f.found, Mapping{path, path})
	}
}

// addPrograms adds a folder of programs, with the installation around it if there is one.
func (f *finder) addPrograms(dir string) {
	if f.has(dir) {
		return
	}
	for _, bin := range []string{dir, f.resolve(dir)} {
		if parent := filepath.Dir(bin); isInstallation(parent) && filepath.Base(bin) == "bin" {
			f.add(parent)
		}
		f.add(bin)
	}
}

// isInstallation tells the top of an installed program from a folder that only has a bin folder, such as another
// project, or one with a service's login.
func isInstallation(dir string) bool {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if has(".git") {
		return has("bin/cache/dart-sdk") || has("Library/Homebrew") // these install by cloning
	}
	return slices.ContainsFunc([]string{"lib", "libexec", "pkg/tool", "pyvenv.cfg", "conda-meta"}, has)
}

// followLinksIn adds what the links in a folder of programs lead to.
func (f *finder) followLinksIn(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			f.followLink(filepath.Join(dir, entry.Name()))
		}
	}
}

func (f *finder) followLink(path string) {
	for range 8 {
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		path = roots.Abs(filepath.Dir(path), target)
		if !f.isOutside(path) {
			return
		}
		if f.has(path) || !f.isHidden(path) {
			continue
		}
		if before, _, isPackage := strings.Cut(path, "/node_modules/"); isPackage {
			f.add(before + "/node_modules")
		} else if dir := filepath.Dir(path); filepath.Base(dir) == "bin" && isInstallation(filepath.Dir(dir)) {
			f.add(filepath.Dir(dir))
		}
		f.add(path)
	}
}

// addPythonOf adds the installation that a virtual environment was made from. Confined code can write the file that
// names it, so it must plainly be Python's.
func (f *finder) addPythonOf(environment string) {
	for line := range strings.Lines(readFile(filepath.Join(environment, "pyvenv.cfg"))) {
		key, value, _ := strings.Cut(line, "=")
		if bin := strings.TrimSpace(value); strings.TrimSpace(key) == "home" && f.isOutside(bin) {
			prefix := filepath.Dir(filepath.Clean(bin))
			library, _ := filepath.Glob(filepath.Join(prefix, "lib/python3*/os.py"))
			if len(library) > 0 && !exists(filepath.Join(prefix, ".git")) {
				f.add(prefix)
			}
		}
	}
}
