package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// A rename that carries more than this is recorded as a rename, which saves
// nothing. A smaller one is recorded as the files that went and came.
const maxCarried, maxCarriedBytes = 200, 1 << 20

// Rename is told that call is about to move from to to, or with exchange to swap
// the two. An Entry is nil if its path lies outside the run's checkouts; source is
// then the path at which this process finds from.
func (w *Writer) Rename(call Call, from, to *Entry, source string, exchange bool) error {
	w.finishRename()
	if from == nil {
		dir, err := disk.OpenDir(filepath.Dir(source), "")
		if err != nil {
			return unix.EXDEV // programs then copy
		}
		from = &Entry{Path: source, dir: dir, name: filepath.Base(source)}
		defer from.Close()
		from.Info, err = dir.Stat(from.name)
		from.Exists = err == nil
	}
	if to == nil && exchange {
		return unix.EXDEV
	}
	if !from.Exists || to != nil && to.Exists && to.Info.Inode == from.Info.Inode || exchange && !to.Exists {
		return nil // the call will do nothing
	}
	if !exchange {
		return w.move(call, from, to, true)
	}
	return cmp.Or(w.move(call, from, to, false), w.move(call, to, from, false))
}

// move handles one direction of a rename. mayBeWhole lets it be recorded as such.
func (w *Writer) move(call Call, from, to *Entry, mayBeWhole bool) error {
	carried, isLarge, err := w.listCarried(from, to)
	if err != nil {
		return err
	}
	if from.Info.Mode.IsDir() {
		w.sharedNames = nil
	} else if from.Info.Shared && to != nil {
		w.noteShared(from.Info.Inode, to.Path)
	}
	intoCovered := to != nil && to.covered
	fromCovered := from.covered
	if from.Info.Mode.IsDir() {
		fromCovered = fromCovered && w.coversFolder(from.area, from.rel)
		intoCovered = intoCovered && w.coversFolder(to.area, to.rel)
	}
	inOneArea := to != nil && from.covered && to.covered && from.area == to.area
	if mayBeWhole && inOneArea && !w.run.GuardOnly && (!fromCovered || isLarge && intoCovered) {
		return w.beginRename(call, from, to)
	}
	replacing := Remove
	if !mayBeWhole {
		replacing = move
	}
	for _, suffix := range slices.Backward(carried) {
		if from.covered && err == nil {
			err = w.touchBelow(call, from, suffix, move)
		}
	}
	for _, suffix := range carried {
		if (intoCovered || suffix == "" && to != nil && to.covered && to.Exists) && err == nil {
			err = w.touchBelow(call, to, suffix, replacing)
		}
	}
	return err
}

// listCarried returns what follows from's path in that of each entry that moves,
// and whether saving them would cost much. It fails if one may not move.
func (w *Writer) listCarried(from, to *Entry) (suffixes []string, isLarge bool, refusal error) {
	var count, size int64
	visit := func(dir *disk.Dir, suffix, name string, kind fs.FileMode) {
		suffixes = append(suffixes, suffix)
		refusal = cmp.Or(refusal, w.guardMove(from, to, suffix, kind == fs.ModeSymlink))
		if c := w.changes[from.Path+suffix]; isLarge || c != nil && c.Before.Kind == history.Absent {
			return
		}
		if count++; kind.IsRegular() {
			info, _ := dir.Stat(name)
			size += info.Size
		}
		isLarge = count > maxCarried || size > maxCarriedBytes
	}
	visit(from.dir, "", from.name, from.Info.Mode.Type())
	if !from.Info.Mode.IsDir() || refusal != nil || isInPackages(from.Path) && to != nil && isInPackages(to.Path) {
		return suffixes, isLarge, refusal
	}
	err := walk(from.dir, from.name, "", func(dir *disk.Dir, suffix string, entry fs.DirEntry) bool {
		visit(dir, suffix, entry.Name(), entry.Type())
		return !isGit(entry.Name())
	})
	if errors.Is(err, fs.ErrPermission) && refusal == nil {
		w.Remark("%q was not moved, because a folder in it cannot be read; change its mode first", from.name)
		refusal = unix.EACCES
	}
	return suffixes, isLarge, refusal
}

func (w *Writer) touchBelow(call Call, top *Entry, suffix string, intent Intent) error {
	if suffix == "" {
		return w.touch(call, top, intent)
	}
	if isGit(filepath.Base(suffix)) {
		return nil
	}
	e, err := w.Find(top.Path + suffix)
	if errors.Is(err, ErrLink) {
		e, err = &Entry{Path: top.Path + suffix, area: top.area, rel: top.rel + suffix}, nil
	}
	if err != nil {
		return err
	}
	defer e.Close()
	return w.touch(call, e, intent)
}

// beginRename records a rename as a whole. Earlier changes at, above and below
// either name end here, so that the order of the records is that of the changes.
func (w *Writer) beginRename(call Call, from, to *Entry) error {
	var stillOpen []string
	for path, c := range w.changes {
		bearsOn := func(end *Entry) bool { return roots.Within(end.Path, path) || roots.Within(path, end.Path) }
		if !bearsOn(from) && !bearsOn(to) {
			continue
		}
		if w.settle(c, false); c.Until == 0 && roots.Within(from.Path, path) {
			stillOpen = append(stillOpen, path[len(from.Path):])
		}
		w.settle(c, true)
		delete(w.changes, path)
	}
	if to.Exists {
		if err := w.touch(call, to, Remove); err != nil {
			return err
		}
	}
	rename := &rename{change: change{Record: w.newRecord(Changed, from), call: call}, stillOpen: stillOpen}
	rename.To, rename.Inode, rename.Before.Size = to.Path, from.Info.Inode, from.Info.Size
	if err := w.write(&rename.Record, true); err != nil {
		return w.refuse(from, err)
	}
	w.rename = rename
	return nil
}

// A rename is one that is recorded as a whole.
type rename struct {
	change
	// stillOpen are the files in it that the run may write to afterwards.
	stillOpen []string
}

// finishRename waits for the outcome of the last rename, if that is not known yet.
func (w *Writer) finishRename() {
	for w.rename != nil && !w.hasArrived() && !w.rename.call.Done() {
		time.Sleep(50 * time.Microsecond)
	}
	w.closeRename()
}

func (w *Writer) hasArrived() bool {
	e, err := w.Find(w.rename.To)
	if err != nil {
		return false
	}
	defer e.Close()
	return e.Exists && e.Info.Inode == w.rename.Inode
}

func (w *Writer) closeRename() {
	r := w.rename
	if r == nil {
		return
	}
	arrived, place := w.hasArrived(), r.To
	w.rename, r.Until = nil, time.Now().UnixNano()
	if !arrived {
		r.Kind, place = unchanged, r.Path
	} else if replaced := w.changes[r.To]; replaced != nil {
		replaced.After = history.State{}
		w.finish(replaced)
		delete(w.changes, r.To)
	}
	w.writeLater(&r.Record)
	for _, suffix := range r.stillOpen {
		if e, err := w.Find(place + suffix); err == nil {
			_ = w.touch(r.call, e, Write) // there is no call to refuse
			e.Close()
		}
	}
}
