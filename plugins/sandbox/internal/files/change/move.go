package change

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// A move of up to this many entries and bytes notes their sums, so that
// `lds undo` can tell whether they have changed since.
const maxDescribed, maxDescribedBytes = 200, 4 << 20

// Move renames a file, a link or a folder. With overwrite, a file replaces a
// file, and a folder a folder.
func (c *Change) Move(source, destination string, overwrite bool) (id string, err error) {
	from, err := c.entry(source)
	if err != nil {
		return "", err
	}
	to, err := c.entry(destination)
	if err == nil && to.Abs() == from.Abs() {
		// The names may differ in their Unicode form alone, and that is the change.
		to, err = c.place.ResolveExactly(destination, files.Entry)
	}
	if err != nil {
		return "", err
	}
	if roots.Within(from.Abs(), to.Abs()) || roots.Within(to.Abs(), from.Abs()) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument,
			"%s cannot be moved to %s, since one is or holds the other; destination is the whole new path", from, to)
	}
	return c.commit([]string{from.Abs(), to.Abs()}, func() error {
		if err := c.makeRoom(from, to, overwrite); err != nil {
			return err
		}
		return c.addRename(from.Abs(), to.Abs())
	})
}

// addRename plans to move what will be at from, if all of it may be changed
// under both its old name and its new one.
func (c *Change) addRename(from, to string) error {
	op := history.Op{Path: from, To: to}
	state, err := c.plannedStat(from)
	if err != nil {
		return err
	}
	_, onDisk := c.planned.find(from)
	_, err1 := c.allow(from, state.Kind == history.Link)
	target, err2 := c.allow(to, state.Kind == history.Link)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	suffixes, size := []string{""}, state.Size
	if state.Kind == history.Folder && onDisk != "" {
		source, err := c.allow(onDisk, false)
		if err != nil {
			return err
		}
		err = c.checkContent(source, &target, func(dir *disk.Dir, entry fs.DirEntry) error {
			if len(suffixes) <= maxDescribed {
				suffixes = append(suffixes, dir.Path()[len(onDisk):]+"/"+entry.Name())
				info, _ := dir.Stat(entry.Name())
				size += info.Size
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// What the plan has put inside the folder moves too.
	for _, l := range c.planned {
		for path, planned := range l.states {
			if path != from && roots.Within(from, path) && planned.Kind != history.Absent {
				suffixes = append(suffixes, path[len(from):])
				if _, err := c.allow(to+path[len(from):], planned.Kind == history.Link); err != nil {
					return err
				}
			}
		}
	}
	if len(suffixes) > maxDescribed || size > maxDescribedBytes {
		op.Before.Size = state.Size
		return c.add(op)
	}
	op.Moved = map[string]history.State{}
	for _, suffix := range suffixes {
		carried, err := c.plannedState(from + suffix)
		if err == nil && carried.Unread && carried.Open != nil {
			err = carried.Measure(c.ctx)
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		if err == nil && carried.Kind != history.Absent {
			op.Moved[suffix] = carried
		}
	}
	return c.add(op)
}

func (c *Change) makeRoom(from, to files.Path, overwrite bool) error {
	source, err := from.Lstat()
	if err != nil {
		return err
	}
	switch target, err := to.Lstat(); {
	case errors.Is(err, fs.ErrNotExist):
		return c.addParents(to.Abs())
	case err != nil:
		return err
	case os.SameFile(source, target):
		// Renaming one hard link onto another does nothing. On a file system
		// that ignores case, replacing the target would delete the source.
		return sdk.Errorf(sdk.CodeAlreadyExists,
			"%s and %s are the same file; to change only the case of a name, move it by way of a third", from, to)
	case source.IsDir() != target.IsDir():
		return sdk.Errorf(sdk.CodeAlreadyExists,
			"%s exists, and a file and a folder cannot replace each other; destination is the whole new path", to)
	case !overwrite:
		return sdk.Errorf(sdk.CodeAlreadyExists, "%s already exists; set overwrite to replace it", to)
	}
	_, err = c.addRemoval(to)
	return err
}
