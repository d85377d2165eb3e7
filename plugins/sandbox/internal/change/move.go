package change

import (
	"errors"
	"io/fs"
	"os"

	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// Delete deletes a file, a link (not its target) or a folder, and returns the
// number of entries that went. A folder with content needs recursive.
func (c *Change) Delete(name string, recursive bool) (id string, count int, err error) {
	p, err := c.entry(name)
	if err != nil {
		return "", 0, err
	}
	id, err = c.commit(func() error {
		if !recursive && hasContent(p) {
			return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder with content; set recursive to delete it all", p)
		}
		return c.addRemoval(p)
	})
	return id, len(c.ops), err
}

// entry resolves a name that is to be deleted, moved or replaced.
func (c *Change) entry(name string) (files.Path, error) {
	p, err := c.resolve(name, files.Entry)
	if err == nil && p.Abs() == c.session.Root {
		err = sdk.Errorf(
			sdk.CodePathNotAllowed,
			"the root itself cannot be deleted, moved or replaced; name something inside it",
		)
	}
	return p, err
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

func (c *Change) addRemoval(p files.Path) error {
	all, size, err := c.descend(p, nil)
	if err != nil {
		return err
	}
	if err := c.checkKeepable(p, size); err != nil {
		return err
	}
	for _, each := range all {
		before, err := c.inspect(each)
		if err != nil {
			return err
		}
		c.add(history.Op{Path: each.Abs(), Before: before})
	}
	return nil
}

// Move renames a file, a link or a folder. With overwrite, a file replaces a
// file, and a folder a folder.
func (c *Change) Move(source, destination string, overwrite bool) (id string, err error) {
	from, err := c.entry(source)
	if err != nil {
		return "", err
	}
	to, err := c.entry(destination)
	if err != nil {
		return "", err
	}
	if roots.Within(from.Abs(), to.Abs()) || roots.Within(to.Abs(), from.Abs()) {
		return "", sdk.Errorf(
			sdk.CodeInvalidArgument,
			"%s cannot be moved to %s, since one is or holds the other; destination is the whole new path",
			from,
			to,
		)
	}
	return c.commit(func() error {
		all, _, err := c.descend(from, nil)
		if err != nil {
			return err
		}
		op := history.Op{Path: from.Abs(), To: to.Abs(), Moved: map[string]history.State{}}
		for _, each := range all {
			if op.Moved[each.Abs()[len(op.Path):]], err = c.inspect(each); err != nil {
				return err
			}
		}
		if err := c.makeRoom(from, to, overwrite); err != nil {
			return err
		}
		c.add(op)
		return nil
	})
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
		return sdk.Errorf(
			sdk.CodeAlreadyExists,
			"%s and %s are the same file; to change only the case of a name, move it by way of a third",
			from,
			to,
		)
	case source.IsDir() != target.IsDir():
		return sdk.Errorf(
			sdk.CodeAlreadyExists,
			"%s exists, and a file and a folder cannot replace each other; destination is the whole new path",
			to,
		)
	case !overwrite:
		return sdk.Errorf(sdk.CodeAlreadyExists, "%s already exists; set overwrite to replace it", to)
	}
	return c.addRemoval(to)
}
