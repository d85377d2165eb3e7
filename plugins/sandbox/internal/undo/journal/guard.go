package journal

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// Confinement mounts the protected files read-only. It cannot do that for a file
// which does not exist yet, or for a link, so changes to those are refused here.

// guard refuses a change to the entry if it is protected. link says that it is, or will be, a link.
func (w *Writer) guard(e *Entry, link bool) error {
	w.noteOwnGitFile(e)
	if isGit(e.name) && !e.Exists && e.Path != w.ownGitFile {
		w.planted[e.Path] = true
		w.noteNewCheckout(e)
	}
	if err := w.refuseInNewRepository(e); err != nil {
		return err
	}
	// A file that is older than the run has its mount, unless the operator has granted it.
	const clockTick = int64(20 * time.Millisecond)
	if e.Exists && !link && (e.Info.Change < w.began-clockTick || !e.Info.Mode.IsRegular() || w.changes[e.Path] != nil) {
		return nil
	}
	return w.refuseIfProtected(e.area, e.Path, link)
}

// refuseInNewRepository refuses a change to a .git that someone else has made since the run began.
// No mount guards that.
func (w *Writer) refuseInNewRepository(e *Entry) error {
	above, _, inGit := strings.Cut("/"+e.rel+"/", "/.git/")
	if !inGit {
		return nil
	}
	git := e.area.Top + above + "/.git"
	if w.planted[git] || git == w.ownGitFile || madeAt(git) <= w.began {
		return nil
	}
	w.Remark("%q was made after this command began, so only a later one can change it", git[len(e.area.Top)+1:])
	return unix.EPERM
}

// guardMove is guard for the entry that suffix names in from, which is to move to the same place in to.
func (w *Writer) guardMove(from, to *Entry, suffix string, link bool) error {
	w.noteOwnGitFile(from)
	if link && from.area != nil {
		if err := w.refuseIfProtected(from.area, from.Path+suffix, true); err != nil {
			return err
		}
	}
	if to != nil && !to.Exists {
		w.followNewCheckouts(from.Path, to.Path)
	}
	switch {
	case to == nil:
		return nil
	case suffix == "":
		return w.guard(to, link || to.IsLink())
	case isGit(filepath.Base(suffix)):
		w.planted[to.Path+suffix] = true
	}
	return w.refuseIfProtected(to.area, to.Path+suffix, link)
}

// noteOwnGitFile remembers the entry if it is the .git file that a worktree had before the run. Where no mount holds
// that file, the confinement puts it back after a change, and it must then stay.
func (w *Writer) noteOwnGitFile(e *Entry) {
	if e.Exists && e.area != nil && e.Path == e.area.Top+"/.git" && e.Info.Mode.IsRegular() && !w.planted[e.Path] {
		w.ownGitFile = e.Path
	}
}

func (w *Writer) refuseIfProtected(a *area, path string, link bool) error {
	inGit := roots.InGitDir(strings.TrimPrefix(path, a.Top+"/"))
	if isInPackages(path[len(a.Top):]) || inGit || !roots.Within(a.Rules.Dir, path) {
		return nil
	}
	if a.protection == nil {
		a.protection = a.Rules.Protection()
	}
	// What lies in a protected folder is left to that folder's mount.
	if !a.protection.Guards(path, link) || a.protection.Covers(filepath.Dir(path)) {
		return nil
	}
	if !link && w.allowForNow(a, path) {
		return nil
	}
	w.Remark("%q is protected, because it decides what may run, so no command can make or change it. "+
		"A file tool can ask the user for that", path[len(a.Top)+1:])
	return unix.EPERM
}

// isInPackages reports whether path lies among installed packages. Those often ship editors' settings.
func isInPackages(path string) bool {
	return strings.Contains(path, "/node_modules/") || strings.Contains(path, "/site-packages/")
}

// moveOutPlanted moves away the .git entries that the program has made. Git would obey their config and run
// their hooks outside the sandbox. If the run was lent a git folder, its lender makes real ones in their place.
// They are not refused at once, since tests make repositories and delete them again.
func (w *Writer) moveOutPlanted() {
	for _, path := range slices.Sorted(maps.Keys(w.planted)) {
		e, err := w.Find(path)
		if err == nil && e.Exists {
			err = w.moveOut(e)
		}
		e.Close()
		if err != nil && !errors.Is(err, ErrLink) {
			w.Remark("the command made %q, which could not be moved away (%v); the user must check it", path, err)
		}
	}
}

func (w *Writer) moveOut(e *Entry) error {
	folder, err := gitstep.LoanOf(w.run.StateDir, w.run.LogID).Receive(e.Path)
	isLent := err == nil
	if !isLent {
		folder = w.run.Folder
	}
	run, err := disk.OpenDir(folder, "")
	if err != nil {
		return err
	}
	defer run.Close()
	defer e.openUp()()
	if isLent {
		return history.Move(w.ctx, e.dir, e.name, run, gitstep.MadeName)
	}
	record := w.newRecord(MovedOut, e)
	record.Before = history.State{Kind: history.File, Unread: true, Kept: "git-" + w.name + "-" + strconv.Itoa(w.numbers)}
	if err := history.Move(w.ctx, e.dir, e.name, run, record.Before.Kept); err != nil {
		return err
	}
	w.writeLater(&record)
	w.Remark("%q was moved into the undo history, because git would run the hooks and obey the config of a "+
		"repository that a command has made. Make repositories in $TMPDIR", e.rel)
	return nil
}

// openUp gives back the rights that moving or removing the entry needs, which the command may have taken away.
func (e *Entry) openUp() (restore func()) {
	restore = func() {}
	if folder, err := e.dir.Stat("."); err == nil && folder.Mode&0o700 != 0o700 {
		_ = e.dir.Chmod(".", folder.Mode|0o700)
		restore = func() { _ = e.dir.Chmod(".", folder.Mode) }
	}
	if e.Info.Mode.IsDir() {
		_ = e.dir.ChmodDir(e.name, 0o700)
	}
	return restore
}
