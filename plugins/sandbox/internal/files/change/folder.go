package change

import (
	"cmp"
	"io/fs"

	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
)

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
