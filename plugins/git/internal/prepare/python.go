package prepare

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// relocateEnvironments points each Python virtual environment among the copied
// files at its new place. Its scripts and editable installs hold absolute paths,
// so the copy would otherwise run, and install into, the original.
func (c copier) relocateEnvironments(copied []string) error {
	var environments []string
	for _, path := range copied {
		if dir, name := filepath.Split(path); name == "pyvenv.cfg" {
			environments = append(environments, dir)
		}
	}
	original := regexp.MustCompile(`(?m)` + regexp.QuoteMeta(c.from) + `([/'"]|$)`)
	replacement := []byte(strings.ReplaceAll(c.to, "$", "$$") + "${1}")
	for _, path := range copied {
		if !slices.ContainsFunc(environments, func(dir string) bool { return holdsPaths(dir, path) }) {
			continue
		}
		path = filepath.Join(c.to, path)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := os.ReadFile(path)
		if err == nil && !bytes.ContainsRune(text, 0) && original.Match(text) {
			err = os.WriteFile(path, original.ReplaceAll(text, replacement), 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsPaths reports whether a file of the environment at dir is a script, or part of an editable install.
func holdsPaths(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	folder, name := filepath.Split(rest)
	editable := strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") ||
		strings.HasPrefix(name, "__editable__")
	return ok && (folder == "bin/" || strings.HasSuffix(folder, "/site-packages/") && editable)
}
