package change

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// Most changes put a new file in the old one's place. These keep the file itself.

// isHeldOpen reports whether a program has the file open for writing, for longer than a save takes.
func isHeldOpen(dir *disk.Dir, name string) bool {
	f, err := dir.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	if !disk.HasWriter(f) {
		return false
	}
	awaitSave(f)
	return disk.HasWriter(f)
}

// writeInPlace copies the prepared file temp over the file name. A program that
// holds that open would otherwise go on writing to a file that has no name. What
// it has added since the plan was made stays at the end.
func (c *Change) writeInPlace(ctx context.Context, dir *disk.Dir, name, temp string, op history.Op) error {
	content, err := dir.Open(temp)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	f, err := dir.OpenToChange(name, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := dir.Stat(name)
	if err != nil {
		return err
	}
	start, _ := history.StateOf(dir, name, info)
	if !op.Before.Unread {
		start.Open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(f, 0, op.Before.Size)), nil }
		err = start.Measure(ctx)
	}
	if err != nil || !start.Same(op.Before) {
		return cmp.Or(err, error(changedError{c.shown(op.Path)}))
	}
	added, err := io.ReadAll(io.NewSectionReader(f, op.Before.Size, math.MaxInt64))
	if err != nil {
		return err
	}
	size, err := io.Copy(f, io.MultiReader(content, bytes.NewReader(added)))
	if err != nil {
		// The old content takes no new room, so it can be put back even on a full disk.
		if old, openErr := op.Before.Open(); openErr == nil {
			size, _ = io.Copy(io.NewOffsetWriter(f, 0), io.MultiReader(old, bytes.NewReader(added)))
			_, _ = old.Close(), f.Truncate(size)
		}
		return err
	}
	if size < op.Before.Size+int64(len(added)) {
		err = f.Truncate(size)
	}
	if err == nil && op.After.Unread {
		err = dir.SetTime(name, time.Unix(0, op.After.Modified))
	}
	return cmp.Or(err, f.Chmod(op.After.Mode), f.Sync())
}

// addInPlace adds c.added to a large file, which is then neither copied nor saved.
func (c *Change) addInPlace(dir *disk.Dir, name string, op history.Op) error {
	f, err := dir.OpenToChange(name, os.O_APPEND)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if !holds(dir, name, op.Before) {
		return changedError{c.shown(op.Path)}
	}
	if _, err := f.WriteString(c.added); err != nil {
		return cmp.Or(f.Truncate(op.Before.Size), err)
	}
	_ = dir.SetTime(name, time.Unix(0, op.After.Modified)) // where the user may
	return f.Sync()
}

func setFileMode(dir *disk.Dir, name string, mode fs.FileMode) error {
	f, err := dir.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return dir.ChmodUnreadable(name, mode)
	}
	if err != nil {
		return err
	}
	return cmp.Or(f.Chmod(mode), f.Close())
}
