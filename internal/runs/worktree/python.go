package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// maxPointerFile bounds the files that are read for the paths of editable installs.
const maxPointerFile = 256 << 10

var (
	// setuptools writes `MAPPING: dict[str, str] = {'name': '/path', ...}` in a finder module.
	mappingLine  = regexp.MustCompile(`(?m)^MAPPING\b.*$`)
	mappingEntry = regexp.MustCompile(`['"]([\w.]+)['"]: (?:'([^']+)'|"([^"]+)")`)
)

// editableInstalls finds the Python packages that are installed as pointers into
// the main checkout. It returns the worktree's folders to import them from, and
// the names of those that no folder on PYTHONPATH can provide.
func (d Dir) editableInstalls(program string) (paths, unresolved []string) {
	for _, site := range d.sitePackages(program) {
		for _, entry := range entries(site) {
			switch name := entry.Name(); {
			case strings.HasSuffix(name, ".pth"):
				for line := range strings.Lines(readSmall(filepath.Join(site, name))) {
					if own, ok := d.counterpart(strings.TrimSpace(line)); ok {
						paths = appendNew(paths, own)
					}
				}
			case strings.HasPrefix(name, "__editable__") && strings.HasSuffix(name, "_finder.py"):
				mapping := mappingLine.FindString(readSmall(filepath.Join(site, name)))
				for _, match := range mappingEntry.FindAllStringSubmatch(mapping, -1) {
					own, ok := d.counterpart(match[2] + match[3])
					if !ok {
						continue
					}
					parent, fits := strings.CutSuffix(own, "/"+strings.ReplaceAll(match[1], ".", "/"))
					if fits && own != d.top {
						paths = appendNew(paths, parent)
					} else {
						unresolved = appendNew(unresolved, match[1])
					}
				}
			}
		}
	}
	return paths, unresolved
}

// counterpart returns the worktree's version of a path to source code in the main checkout.
func (d Dir) counterpart(path string) (string, bool) {
	if !filepath.IsAbs(path) || strings.Contains(path, "/site-packages/") {
		return "", false
	}
	path = roots.Real(path)
	if !roots.Within(d.main, path) || roots.Within(d.top, path) {
		return "", false
	}
	return filepath.Join(d.top, strings.TrimPrefix(path, d.main)), true
}

// sitePackages returns the package folders of the Python environments that a command here may use.
func (d Dir) sitePackages(program string) (sites []string) {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	for _, dir := range []string{d.path, d.top, d.inMain(d.path), d.main} {
		prefixes = append(prefixes, filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"))
	}
	for _, name := range []string{program, "python3"} {
		if strings.Contains(name, "/") {
			name = roots.Abs(d.path, name)
		}
		if path, err := exec.LookPath(name); err == nil {
			prefixes = append(prefixes, filepath.Dir(filepath.Dir(path)))
		}
	}
	for _, prefix := range prefixes {
		if !filepath.IsAbs(prefix) {
			continue
		}
		for _, entry := range entries(filepath.Join(prefix, "lib")) {
			if strings.HasPrefix(entry.Name(), "python") {
				sites = appendNew(sites, filepath.Join(prefix, "lib", entry.Name(), "site-packages"))
			}
		}
	}
	return sites
}

// readSmall returns the text of a small regular file, and otherwise "".
func readSmall(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerFile {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
