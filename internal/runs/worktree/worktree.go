// Package worktree makes a command in a linked git worktree use that worktree's
// code. Installed tools live in ignored folders, which a new worktree lacks, and
// what was installed from the main checkout still points at the main checkout.
//
//   - A program that the worktree lacks, such as .venv/bin/pytest, is taken from the main checkout.
//   - A Python package that is installed as editable from the main checkout is put on PYTHONPATH
//     from the worktree. Such installs are looked for in .venv and venv, the active virtual or conda
//     environment, ~/.local, and the environments of the program and of python3.
//   - A warning says if that package's folder has another name, or if the worktree has no
//     node_modules and lies below one that links to the main checkout's packages.
package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// A Dir is a folder in a linked worktree.
type Dir struct {
	path string
	// top is the worktree's folder, and main the main checkout's.
	top, main string
}

// Find returns the Dir for a resolved path, if that lies in a linked worktree
// of a repository that has a main checkout.
func Find(path string) (Dir, bool) {
	checkout, ok := roots.FindCheckout(path)
	if !ok || !checkout.Linked() {
		return Dir{}, false
	}
	all := checkout.All()
	if len(all) == 0 || all[0].Linked() {
		return Dir{}, false
	}
	return Dir{path: path, top: checkout.Path, main: all[0].Path}, true
}

// inMain returns the main checkout's counterpart of a path in the worktree.
func (d Dir) inMain(path string) string {
	return filepath.Join(d.main, strings.TrimPrefix(path, d.top))
}

// Borrow returns the main checkout's copy of a program that is named by a
// relative path and is missing here. Only an installed program is borrowed: one
// in a Python virtual environment or in node_modules/.bin.
func (d Dir) Borrow(program string) (string, bool) {
	own := filepath.Join(d.path, program)
	if filepath.IsAbs(program) || !strings.Contains(program, "/") || !roots.Within(d.top, own) || exists(own) {
		return "", false
	}
	other := d.inMain(own)
	bin := filepath.Dir(other)
	installed := exists(filepath.Join(bin, "..", "pyvenv.cfg")) || strings.HasSuffix(bin, "/node_modules/.bin")
	return other, installed && exists(other)
}

// Redirect returns the variables that make a command import the worktree's
// code, and a warning for each way in which it may still get the main checkout's.
// program is the command's first word, or "" if that is not known.
func (d Dir) Redirect(program string) (env, warnings []string) {
	paths, unresolved := d.editableInstalls(program)
	if len(paths) > 0 {
		paths = append(paths, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
		env = []string{"PYTHONPATH=" + strings.Join(paths, string(filepath.ListSeparator))}
	}
	for _, name := range unresolved {
		warnings = append(warnings, fmt.Sprintf(
			"The Python package %s is installed from the main checkout, so this run may have used that code. "+
				"Install it in the worktree.", name,
		))
	}
	if d.sharesNodeWorkspace() {
		warnings = append(warnings, "This worktree has no node_modules, so Node imports the workspace's packages "+
			"from the main checkout. Install the dependencies in the worktree.")
	}
	return env, warnings
}

// sharesNodeWorkspace reports whether Node, which looks for node_modules in each
// parent folder, would find links there to the main checkout's own packages.
func (d Dir) sharesNodeWorkspace() bool {
	modules := filepath.Join(d.main, "node_modules")
	if !roots.Within(d.main, d.top) || exists(filepath.Join(d.top, "node_modules")) {
		return false
	}
	leadsToMain := func(dir string, entry os.DirEntry) bool {
		if entry.Type() != os.ModeSymlink {
			return false
		}
		target := roots.Real(filepath.Join(dir, entry.Name()))
		return roots.Within(d.main, target) && !roots.Within(modules, target)
	}
	for _, entry := range entries(modules) {
		if leadsToMain(modules, entry) {
			return true
		}
		if strings.HasPrefix(entry.Name(), "@") {
			scope := filepath.Join(modules, entry.Name())
			for _, scoped := range entries(scope) {
				if leadsToMain(scope, scoped) {
					return true
				}
			}
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// entries lists a folder, which may not exist.
func entries(dir string) []os.DirEntry {
	found, _ := os.ReadDir(dir)
	return found
}
