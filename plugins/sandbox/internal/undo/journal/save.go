package journal

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// save makes sure that c.Before can be had back after a call with that intent.
func (w *Writer) save(c *change, e *Entry, intent Intent) error {
	before := &c.Before
	isBefore := e.Exists && e.Info.Inode == c.inode
	switch {
	case before.Kind != history.File || c.Loss != "" || !isBefore:
		return nil
	case before.Kept != "" && (!c.linked || intent == Remove || intent == SetMode):
		return nil
	case before.Kept == "" && (intent == SetMode || intent == Append && before.Size >= history.MinPrefix):
		return w.savePrefix(c, e)
	case intent == Remove && before.Size >= history.MinFreed && w.mustFree(e):
		c.Loss, before.Prefix = Freed, false
		return nil
	}
	// A link is enough only if no other name is left by which to change the file.
	link := intent == Remove && !e.Info.Shared
	name, err := w.keep(e, before.Size, &link)
	switch {
	case err == nil:
		w.discardKept(c)
		before.Kept, c.linked = name, link
	case errors.Is(err, fs.ErrPermission):
		c.Loss = "it could not be read"
	case disk.IsFull(err) && w.isWaived(e.Path):
		c.Loss = "there was no room to save it, and the user waived that"
	case disk.IsFull(err) && intent == Remove && history.RoomAt(e.area.Top).IsFull():
		c.Loss = Freed
	default:
		return err
	}
	before.Prefix = false
	return nil
}

func (w *Writer) savePrefix(c *change, e *Entry) error {
	if c.Before.Prefix {
		return nil
	}
	file, err := e.dir.OpenRaw(e.name)
	if err == nil {
		c.Before.Sum, err = history.TailSum(file, c.Before.Size)
		_ = file.Close()
	}
	// The mode of a file that cannot be read can still be put back.
	c.Before.Prefix = err == nil || errors.Is(err, fs.ErrPermission)
	if c.Before.Prefix {
		return nil
	}
	return err
}

// mustFree reports whether the disk is so full that keeping a deleted file would defeat its deletion.
func (w *Writer) mustFree(e *Entry) bool {
	room := history.RoomAt(e.area.Top)
	w.freeing = w.freeing && !room.IsAmple() || room.IsFull() && history.RoomAt(w.run.Folder).IsFull()
	return w.freeing
}

func (w *Writer) isWaived(path string) bool {
	return slices.ContainsFunc(w.run.Waived, func(waived string) bool { return roots.Within(waived, path) })
}

// keep saves the first size bytes of the file, and returns the name that they
// have in the area's folder. It tries a hard link if link is set, and clears link if that fails.
func (w *Writer) keep(e *Entry, size int64, link *bool) (name string, err error) {
	kept, err := w.keptDir(e.area)
	if err != nil {
		return "", err
	}
	w.numbers++
	name = w.name + "-" + strconv.Itoa(w.numbers)
	if *link && w.withReserve(func() error { return e.dir.Link(e.name, kept, name) }) == nil {
		return name, nil
	}
	*link = false
	if size >= history.MinFreed {
		if e.dir.Clone(e.name, kept, name) == nil {
			return name, nil
		}
		if !history.MakeRoom(w.run.StateDir, e.area.Top, size) {
			return "", unix.ENOSPC
		}
	}
	err = w.copyFile(e, size, kept, name)
	if disk.IsFull(err) && history.MakeRoom(w.run.StateDir, e.area.Top, size) {
		_ = kept.Remove(name)
		err = w.copyFile(e, size, kept, name)
	}
	if err != nil {
		_ = kept.Remove(name)
		return "", err
	}
	return name, nil
}

func (w *Writer) keptDir(a *area) (_ *disk.Dir, err error) {
	if a.kept == nil {
		path := w.run.KeptDir(a.index)
		if err = w.withReserve(func() error { return os.MkdirAll(path, 0o700) }); err == nil {
			a.kept, err = disk.OpenDir(path, "")
		}
	}
	return a.kept, err
}

func (w *Writer) copyFile(e *Entry, size int64, to *disk.Dir, name string) error {
	source, err := e.dir.Open(e.name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := to.Create(name, 0o600)
	if err != nil {
		return err
	}
	// The kernel copies each piece, and between pieces the run may end.
	for left := size; left > 0 && err == nil; left -= 32 << 20 {
		_, err = io.CopyN(target, source, min(left, 32<<20))
		err = cmp.Or(err, w.ctx.Err())
	}
	if errors.Is(err, io.EOF) {
		err = nil // someone else has just cut it short
	}
	return cmp.Or(err, target.Close())
}

func (w *Writer) discardKept(c *change) {
	if c.Before.Kept != "" {
		_ = os.Remove(w.run.KeptDir(c.Area) + "/" + c.Before.Kept)
	}
}

// refuse explains why the entry could not be saved, and returns the error for its call.
func (w *Writer) refuse(e *Entry, err error) error {
	switch {
	case disk.IsAbsent(err) || w.ctx.Err() != nil:
		return unix.ENOENT
	case !disk.IsFull(err):
		w.Remark("%q was not changed, because it could not be saved for undo: %v", e.rel, err)
		return unix.EIO
	case e.Exists && !w.remarked[e.Path]:
		w.Remark("%q was not changed, because there is no room in %s to save it for undo", e.rel, w.run.StateDir)
		w.remarked[e.Path] = true
		refusal := w.newRecord(NoRoom, e)
		w.writeLater(&refusal)
	}
	return unix.ENOSPC
}
