package change

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// maxSynced is the number of ops up to which each file is synced to the disk by itself.
const maxSynced = 64

// apply carries out ops until one fails or ctx ends, and returns how many it completed.
func (c *Change) apply(ctx context.Context, ops []history.Op) (done int, err error) {
	// A folder gets its mode last, and until then is open to its owner.
	for _, op := range slices.Backward(ops) {
		if op.SetsFolderMode() {
			_ = c.chmodFolder(op.Path, op.Before.Mode|0o700)
		}
	}
	opened := map[string]fs.FileMode{}
	for _, op := range ops {
		if err = ctx.Err(); err == nil {
			err = c.applyOne(ctx, op, len(ops) <= maxSynced)
		}
		if c.undoing && errors.Is(err, fs.ErrPermission) && c.openFolders(op, opened) {
			err = c.applyOne(ctx, op, len(ops) <= maxSynced)
		}
		if err != nil {
			break
		}
		done++
	}
	if err == nil && c.undoing {
		c.removeEmptied(ops)
	}
	for path, mode := range opened {
		_ = c.chmodFolder(path, mode)
	}
	if err != nil {
		return done, err
	}
	finished := map[string]bool{}
	for _, op := range slices.Backward(ops) {
		if op.After.Kind == history.Folder && c.undoing && !finished[op.Path] {
			_ = c.chmodFolder(op.Path, op.After.Mode) // a later op may have moved it
		}
		finished[op.Path] = true
	}
	// What is being undone stays in the history, so a power cut cannot lose it.
	if len(ops) > maxSynced && !c.undoing {
		if dir, _, err := c.folders.parentOf(ops[len(ops)-1].Path); err == nil {
			_ = dir.SyncAll()
		}
	}
	return len(ops), nil
}

// openFolders lets their owner write in the folders that op changes, and adds
// their modes to opened. It reports whether any was read-only.
func (c *Change) openFolders(op history.Op, opened map[string]fs.FileMode) (found bool) {
	for _, path := range []string{op.Path, op.To} {
		if path == "" {
			continue
		}
		folder := filepath.Dir(path)
		if state, _ := c.diskStat(folder); isFolder(state) && state.Mode&0o700 != 0o700 {
			if c.chmodFolder(folder, state.Mode|0o700) == nil {
				opened[folder], found = state.Mode, true
			}
		}
	}
	return found
}

// removeEmptied tries again to remove the folders that had to stay when their
// turn came, because a later op was to take their content away.
func (c *Change) removeEmptied(ops []history.Op) {
	var folders []string
	for _, op := range ops {
		if isFolder(op.Before) && op.After.Kind == history.Absent && op.To == "" {
			folders = append(folders, op.Path)
		}
	}
	slices.Sort(folders)
	for _, path := range slices.Backward(folders) {
		if planned, onDisk := c.planned.find(path); onDisk == "" && planned.Kind == history.Absent {
			if dir, name, err := c.folders.parentOf(path); err == nil {
				_ = dir.RemoveDir(name)
			}
		}
	}
}

// takeBack reverses ops that have just been applied.
func (c *Change) takeBack(ops []history.Op) error {
	ctx := context.WithoutCancel(c.ctx)
	for _, op := range slices.Backward(ops) {
		var err error
		switch {
		case op.Whole:
			err = c.moveWithTrash(ctx, op, false)
		case op.Before.Kind == history.Absent && op.After.Kind == history.Folder:
			_ = c.applyOne(ctx, op.Inverse(), true) // it stays if someone has put a file in it
		default:
			err = c.applyOne(ctx, op.Inverse(), true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) chmodFolder(path string, mode fs.FileMode) error {
	dir, name, err := c.folders.parentOf(path)
	if err != nil {
		return err
	}
	return dir.ChmodDir(name, mode)
}

func (c *Change) applyOne(ctx context.Context, op history.Op, sync bool) error {
	if op.MovesRef() {
		return c.moveRef(ctx, op)
	}
	if op.Whole {
		return c.moveWithTrash(ctx, op, true)
	}
	dir, name, err := c.folders.parentOf(op.Path)
	switch {
	case err != nil:
	case op.To != "":
		err = c.rename(dir, name, op.To)
	case op.After.Kind == history.Folder:
		if err = dir.Mkdir(name, op.After.Mode|0o700); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	case op.Before.Kind == history.Folder:
		// ENOTEMPTY counts as fs.ErrExist.
		if err = dir.RemoveDir(name); c.undoing && errors.Is(err, fs.ErrExist) {
			err = nil
		}
	case op.SetsFileMode():
		err = setFileMode(dir, name, op.After.Mode)
	case c.added != "":
		err = c.addInPlace(dir, name, op)
	case c.undoing && !sync && op.Before.Kind == history.Absent && op.After.Kind == history.File:
		// Among thousands of files, going by a temporary name would double the time.
		err = c.prepare(ctx, dir, name, name, op, false)
	case op.After.Kind != history.Special:
		err = c.swap(ctx, dir, name, op, sync)
	}
	if disk.IsAbsent(err) || errors.Is(err, fs.ErrExist) {
		return changedError{c.shown(op.Path)}
	}
	return err
}

func (c *Change) rename(from *disk.Dir, name, destination string) error {
	others := folders{session: c.session}
	defer others.close()
	to, newName, err := others.parentOf(destination)
	if err != nil {
		return err
	}
	return from.RenameToNew(name, to, newName)
}
