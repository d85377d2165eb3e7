package change

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

// maxSaveWait is how long a program that has a file open for writing may take to finish its save.
const maxSaveWait = 250 * time.Millisecond

// swap replaces, makes or removes a file or a link. What was there is renamed
// aside in the same instant and then compared with op.Before, so a save that
// lands at any moment is either noticed or made to the new file.
func (c *Change) swap(ctx context.Context, dir *disk.Dir, name string, op history.Op, sync bool) error {
	temp, release := dir.TempName()
	defer release()
	defer func() { _ = dir.Remove(temp) }()
	if err := c.prepare(ctx, dir, name, temp, op, sync); err != nil {
		return err
	}
	if op.Before.Kind == history.Absent {
		return dir.RenameToNew(temp, dir, name)
	}
	changed := changedError{c.shown(op.Path)}
	if op.Before.Kind == history.File && op.After.Kind == history.File && op.Before.Kept == "" && isHeldOpen(dir, name) {
		return c.writeInPlace(ctx, dir, name, temp, op)
	}
	// Most saves show in the size, and then nothing need be swapped back.
	if now, err := dir.Stat(name); err != nil || now.Mode.IsDir() || now.Mode.IsRegular() && now.Size != op.Before.Size {
		return cmp.Or(err, error(changed))
	}

	if op.After.Kind == history.Absent {
		if err := dir.Rename(name, dir, temp); err != nil || holds(dir, temp, op.Before) {
			return err
		}
		if dir.RenameToNew(temp, dir, name) != nil {
			c.rescue(dir, temp, op.Path)
		}
		return changed
	}
	err := dir.Exchange(temp, name)
	if errors.Is(err, errors.ErrUnsupported) {
		if !holds(dir, name, op.Before) {
			return changed
		}
		return dir.Rename(temp, dir, name)
	}
	if err != nil || holds(dir, temp, op.Before) {
		return err
	}
	if dir.Exchange(temp, name) != nil || !holds(dir, temp, op.After) {
		c.rescue(dir, temp, op.Path)
	}
	return changed
}

// prepare makes op.After under the name temp.
func (c *Change) prepare(ctx context.Context, dir *disk.Dir, name, temp string, op history.Op, sync bool) error {
	switch op.After.Kind {
	case history.Absent:
		return nil
	case history.Link:
		return dir.Symlink(op.After.Target, temp)
	}
	replaces := op.Before.Kind == history.File
	if op.After.Open == nil {
		return sdk.Errorf(sdk.CodeNotFound, "the history does not have the content of %s", c.shown(op.Path))
	}
	open := op.After.Open
	if op.After.Prefix {
		open = func() (io.ReadCloser, error) { return dir.Open(name) }
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	f, err := dir.Create(temp, 0o600)
	if err != nil {
		return err
	}
	var source io.Reader = content
	if op.After.Prefix {
		source = io.LimitReader(content, op.After.Size)
	}
	_, err = history.Copy(ctx, f, source)
	if replaces {
		if old, err := dir.Stat(name); err == nil {
			_ = f.Chown(old.Owner, old.Group) // where the user may
		}
	}
	err = cmp.Or(err, f.Chmod(op.After.Mode))
	if sync && err == nil {
		err = f.Sync()
	}
	// A file whose sum is not known must keep its time, by which its steps know it.
	if err = cmp.Or(err, f.Close()); err == nil && op.After.Unread {
		err = dir.SetTime(temp, time.Unix(0, op.After.Modified))
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// holds reports whether the entry name is as want.
func holds(dir *disk.Dir, name string, want history.State) bool {
	now, err := settledState(dir, name, !want.Unread)
	return err == nil && now.Same(want)
}

// settledState returns the state of an entry, once a program that is writing it has finished.
func settledState(dir *disk.Dir, name string, withSum bool) (state history.State, err error) {
	info, err := dir.Stat(name)
	if err == nil {
		state, err = history.StateOf(dir, name, info)
	}
	if err != nil || state.Kind != history.File || !withSum {
		return state, err
	}
	f, err := dir.Open(name)
	if err != nil {
		return state, err
	}
	awaitSave(f)
	state.Open = func() (io.ReadCloser, error) { return f, nil }
	return state, state.Measure(context.Background())
}

// awaitSave waits, for a short time, until no program has f open for writing.
func awaitSave(f *os.File) {
	deadline := time.Now().Add(maxSaveWait)
	for disk.HasWriter(f) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// rescue sets aside a save that cannot go back under its name, for the history to keep.
func (c *Change) rescue(dir *disk.Dir, temp, path string) {
	aside := disk.RandomTempName()
	if dir.Rename(temp, dir, aside) != nil {
		return
	}
	aside = dir.Path() + "/" + aside
	if saved, err := c.plannedState(aside); err == nil {
		now, _ := c.diskStat(path)
		now.Open, now.HardLink = nil, nil
		c.rescued = append(c.rescued, rescued{history.Op{Path: path, Before: saved, After: now}, aside})
	}
}

// A rescued save is op.Before, which lies in the file temp.
type rescued struct {
	op   history.Op
	temp string
}
