package starter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A project is a folder in one language, and its lines of .safe-dev.toml.
type project struct{ dir, language, commands string }

// detect looks in root and, for a language that is not there, one level down.
func detect(root string) []project {
	found := detectIn(root, ".")
	atRoot := slices.Clone(found)
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() || name[0] == '.' ||
			slices.Contains([]string{"node_modules", "vendor", "target", "docs", "examples"}, name) {
			continue
		}
		for _, p := range detectIn(root, name) {
			if !slices.ContainsFunc(atRoot, func(other project) bool { return other.language == p.language }) {
				found = append(found, p)
			}
		}
	}
	return found
}

func detectIn(root, dir string) (found []project) {
	in := folder(filepath.Join(root, dir))
	if in.has("go.mod") {
		found = append(found, project{dir, "go", in.golang()})
	}
	if in.has("Cargo.toml") {
		found = append(found, project{dir, "cargo", cargo()})
	}
	if in.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini") {
		found = append(found, project{dir, "python", in.python()})
	}
	if in.has("package.json") {
		found = append(found, project{dir, "npm", in.node()})
	}
	return found
}

type folder string

func (f folder) has(anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(name string) bool {
		_, err := os.Stat(filepath.Join(string(f), name))
		return err == nil
	})
}

func (f folder) mentions(file, text string) bool {
	data, _ := os.ReadFile(filepath.Join(string(f), file))
	return strings.Contains(string(data), text)
}
