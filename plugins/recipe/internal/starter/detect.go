package starter

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A project is a folder in one language, and its lines of .safe-dev.toml.
type project struct{ dir, language, commands string }

// detect looks in root and, for a language that is not there, one level down.
func detect(root string) []project {
	top := folder{root: root, dir: "."}
	top.workflows = top.readAll(".github/workflows/*.y*ml", ".gitlab-ci.yml")
	found := top.projects()
	atRoot := slices.Clone(found)
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() || isForeign(name) || name == "docs" || name == "examples" {
			continue
		}
		for _, p := range top.below(name).projects() {
			if !slices.ContainsFunc(atRoot, func(other project) bool { return other.language == p.language }) {
				found = append(found, p)
			}
		}
	}
	return found
}

// isForeign reports whether a folder's name shows that it holds none of the project's own code.
func isForeign(name string) bool {
	return name[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "target", "venv"}, name)
}

// A folder is dir, in the project at root.
type folder struct {
	root, dir string
	// workflows are the texts that set up the project's CI.
	workflows []string
}

func (f folder) projects() (found []project) {
	if f.has("go.mod") {
		found = append(found, project{f.dir, "go", f.golang()})
	}
	if f.has("Cargo.toml") {
		found = append(found, project{f.dir, "cargo", cargo()})
	}
	if f.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini") {
		found = append(found, f.python()...)
	}
	if f.has("package.json") {
		found = append(found, f.node()...)
	}
	return found
}

func (f folder) below(name string) folder {
	f.dir = filepath.Join(f.dir, name)
	return f
}

func (f folder) top() folder {
	f.dir = "."
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.root, f.dir, name) }

func (f folder) has(anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(name string) bool {
		_, err := os.Stat(f.path(name))
		return err == nil
	})
}

// read returns the text of a regular file, or "".
func (f folder) read(name string) string {
	if info, err := os.Stat(f.path(name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func (f folder) readAll(patterns ...string) (texts []string) {
	for _, name := range f.glob(patterns...) {
		texts = append(texts, f.read(name))
	}
	return texts
}

func (f folder) mentions(file, text string) bool { return strings.Contains(f.read(file), text) }

func (f folder) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(f.path(".")), filepath.Clean(pattern))
		names = append(names, found...)
	}
	return names
}

// find returns the first of the project's own files whose path from the folder matches, or "".
func (f folder) find(pattern *regexp.Regexp) (found string) {
	_ = fs.WalkDir(os.DirFS(f.path(".")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && isForeign(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && pattern.MatchString(name):
			found = name
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// members returns the folders of a workspace that have a manifest. A pattern that starts with "!" leaves folders out.
func (f folder) members(patterns []string, manifest string) (found []folder) {
	var dirs, leftOut []string
	for _, pattern := range patterns {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			leftOut = append(leftOut, f.glob(rest)...)
		} else {
			dirs = append(dirs, f.glob(pattern, strings.Replace(pattern, "**", "*/*", 1))...)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		isOwn := !slices.ContainsFunc(strings.Split(dir, "/"), isForeign) && !slices.Contains(leftOut, dir)
		if isOwn && f.below(dir).has(manifest) {
			found = append(found, f.below(dir))
		}
	}
	return found
}

// ciRuns reports whether one of the project's workflows has a match for each pattern, in this order.
func (f folder) ciRuns(patterns ...string) bool {
	return slices.ContainsFunc(f.workflows, regexp.MustCompile(strings.Join(patterns, `(?s:.*)`)).MatchString)
}
