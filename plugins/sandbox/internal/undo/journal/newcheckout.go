package journal

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// Git fails if it cannot write every file of a clone or a worktree. So a checkout that the program makes in an
// empty folder may have protected files of its own. Like its .git, they are taken away when the program ends.

// noteNewCheckout is told of a .git that is about to be made. A client may be running at the top, so that is left out.
func (w *Writer) noteNewCheckout(git *Entry) {
	dir := filepath.Dir(git.Path)
	if git.area == nil || roots.Within(dir, git.area.Rules.Dir) {
		return
	}
	if entries, err := disk.EntriesAt(dir); err == nil && len(entries) == 0 {
		w.newCheckouts[dir] = nil
	}
}

// followNewCheckouts is told that a folder is about to be renamed.
func (w *Writer) followNewCheckouts(from, to string) {
	for _, dir := range slices.Collect(maps.Keys(w.newCheckouts)) {
		if !roots.Within(from, dir) || roots.Within(from, to) {
			continue
		}
		if _, known := w.newCheckouts[to+dir[len(from):]]; !known {
			w.newCheckouts[to+dir[len(from):]] = nil
		}
	}
}

// allowForNow reports whether a path is protected only for its name in a new checkout. If so, it is removed at the end.
func (w *Writer) allowForNow(a *area, path string) bool {
	for dir, names := range w.newCheckouts {
		if !roots.Within(dir, filepath.Dir(path)) || roots.Within(dir, a.Rules.Dir) {
			continue
		}
		if names == nil {
			names = files.Rules{Dir: dir, Protect: a.Rules.Protect}.Protection()
			w.newCheckouts[dir] = names
		}
		isNeededOutside := slices.ContainsFunc(a.protection.Paths(), func(end string) bool { return roots.Within(dir, end) })
		if names.Covers(path) && !isNeededOutside {
			w.allowedForNow[path] = true
			return true
		}
	}
	return false
}

// removeAllowedForNow removes the protected files of new checkouts, as a part of the program's own changes.
func (w *Writer) removeAllowedForNow() {
	for _, top := range slices.Sorted(maps.Keys(w.allowedForNow)) {
		paths := []string{top}
		for path := range w.changes {
			if path != top && roots.Within(top, path) {
				paths = append(paths, path)
			}
		}
		slices.Sort(paths)
		for _, path := range slices.Backward(paths) {
			w.removeProtected(path, path == top)
		}
	}
}

func (w *Writer) removeProtected(path string, remarks bool) {
	e, err := w.Find(path)
	if err == nil {
		defer e.Close()
	}
	if err == nil && e.Exists {
		defer e.openUp()()
		if e.covered {
			_ = w.touch(nil, e, Remove) // no call is stopped, and the entry must go even if that cannot be recorded
		}
		if err = e.dir.RemoveAll(e.name); err == nil && remarks {
			w.Remark("%q is protected, because it decides what may run, so what the command wrote there was removed", e.rel)
		}
	}
	if err != nil && remarks && !errors.Is(err, ErrLink) {
		w.Remark("the command made %q, which could not be removed (%v); the user must check it", path, err)
	}
}
