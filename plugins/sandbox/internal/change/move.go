package change

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/disk"
	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

const (
	// maxCopied is the size up to which a deleted file is copied into its step.
	// A larger one, or a folder, is moved to the trash.
	maxCopied = 1 << 20
	// A move of up to this many entries and bytes notes their sums, so that
	// `lds undo` can tell whether they have changed since.
	maxDescribed, maxDescribedBytes = 200, 4 << 20
)

// Delete deletes a file, a link (not its target) or a folder, and returns the
// number of entries that went. A folder with content needs recursive.
func (c *Change) Delete(name string, recursive bool) (id string, count int, err error) {
	p, err := c.entry(name)
	if err != nil {
		return "", 0, err
	}
	id, err = c.commit([]string{p.Abs()}, func() error {
		if !recursive && hasContent(p) {
			return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder with content; set recursive to delete it all", p)
		}
		count, err = c.addRemoval(p)
		return err
	})
	return id, count, err
}

func hasContent(p files.Path) bool {
	dir, _, err := p.Open()
	if err != nil {
		return false
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(1)
	return len(names) > 0
}

// addRemoval plans to delete p, and returns the number of entries that will go.
func (c *Change) addRemoval(p files.Path) (count int, err error) {
	if _, err := p.Lstat(); err != nil {
		return 0, err
	}
	op := history.Op{Path: p.Abs()}
	if op.Before, err = c.glance(op.Path); err != nil {
		return 0, err
	}
	op.Whole = op.Before.Kind == history.Folder || op.Before.Size > maxCopied
	if !op.Whole {
		op.Before, err = c.look(op.Path)
		return 1, cmp.Or(err, c.add(op))
	}
	op.Before.Open = nil
	if op.Before.Kind == history.Folder {
		err = c.checkContent(p, nil, func(dir *disk.Dir, entry fs.DirEntry) error {
			op.Inside++
			if !entry.Type().IsRegular() {
				return nil
			}
			info, _ := dir.Stat(entry.Name()) // it may just have gone
			op.Before.Size += info.Size
			if op.Before.Size > c.limits.HistoryBytes() {
				return c.tooLarge(op.Path)
			}
			return nil
		})
	}
	return op.Inside + 1, cmp.Or(err, c.add(op))
}

// An entryVisitor is told of an entry in an open folder.
type entryVisitor func(*disk.Dir, fs.DirEntry) error

// checkContent calls visit for each entry in the folder p, at any depth. It fails
// if one may not be changed, or may not be put in the same place under to.
func (c *Change) checkContent(p files.Path, to *files.Path, visit entryVisitor) error {
	dir, err := c.folders.open(p.Abs())
	if err != nil {
		return err
	}
	defer dir.Close()
	return c.checkFolder(dir, p, to, visit)
}

func (c *Change) checkFolder(dir *disk.Dir, p files.Path, to *files.Path, visit entryVisitor) error {
	entries, err := dir.ListUnsorted()
	if err := cmp.Or(err, c.ctx.Err()); err != nil {
		return err
	}
	for _, entry := range entries {
		link := entry.Type() == fs.ModeSymlink
		child, err := p.Child(entry.Name(), link)
		var target files.Path
		if err == nil && to != nil {
			target, err = to.Child(entry.Name(), link)
		}
		if err == nil {
			err = visit(dir, entry)
		}
		if err == nil && entry.IsDir() {
			err = c.checkSubfolder(dir, entry.Name(), child, target, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) checkSubfolder(parent *disk.Dir, name string, p, to files.Path, visit entryVisitor) error {
	dir, err := parent.Child(name)
	if disk.IsAbsent(err) {
		return changedError{p.String()}
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	if to.Abs() == "" {
		return c.checkFolder(dir, p, nil, visit)
	}
	return c.checkFolder(dir, p, &to, visit)
}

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
func (c *Change) addRename(from, to string) (err error) {
	op := history.Op{Path: from, To: to}
	state, onDisk := c.planned.find(from)
	if onDisk != "" {
		if state, err = c.glance(onDisk); err != nil {
			return err
		}
	}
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
		carried, err := c.look(from + suffix)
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
