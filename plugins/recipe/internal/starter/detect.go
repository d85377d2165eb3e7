package starter

import (
	"encoding/json"
	"fmt"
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
		lint := `["go", "vet", "./..."]`
		if in.has(".golangci.yml", ".golangci.yaml", ".golangci.toml") {
			lint = `["golangci-lint", "run"]`
		}
		found = append(
			found,
			project{dir, "go", "lint = " + lint + "\n" + `test = ["go", "test"]` + "\n" + `default_path = "./..."` + "\n"},
		)
	}
	if in.has("Cargo.toml") {
		found = append(found, project{dir, "cargo", `lint = ["cargo", "clippy", "--all-targets"]` + "\n" +
			"# cargo takes the path as a filter on the names of tests.\n" + `test = ["cargo", "test"]` + "\n"})
	}
	if in.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini") {
		found = append(found, project{dir, "python", in.python()})
	}
	if in.has("package.json") {
		found = append(found, project{dir, "npm", in.npm()})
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

func (f folder) python() string {
	start := `"`
	switch {
	case f.has("uv.lock"):
		start = `"uv", "run", "`
	case f.has("poetry.lock"):
		start = `"poetry", "run", "`
	case f.has(".venv/bin/pytest"):
		start = `".venv/bin/`
	}
	return fmt.Sprintf("lint = [%[1]sruff\", \"check\", \".\"]\ntest = [%[1]spytest\", \"-q\"]\n", start)
}

func (f folder) npm() string {
	manager, test := "npm", `["npm", "test", "--"]`
	for _, other := range [][2]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}} {
		if f.has(other[1]) {
			manager, test = other[0], fmt.Sprintf(`[%q, "test"]`, other[0])
		}
	}
	var manifest struct{ Scripts map[string]string }
	data, _ := os.ReadFile(filepath.Join(string(f), "package.json"))
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &manifest) // an unreadable one has no scripts
	lint := fmt.Sprintf(`lint = [%q, "run", "lint"]`, manager)
	if manifest.Scripts["lint"] == "" {
		lint = "# Once package.json has a lint script:\n# " + lint
	}
	return lint + "\ntest = " + test + "\n"
}
