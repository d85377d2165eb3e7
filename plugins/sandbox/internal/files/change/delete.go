package change

import (
	"cmp"
	"io/fs"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/files"
)

// maxCopied is the size up to which a deleted file is copied into its step.
// A larger one, or a folder, is moved to the trash.
const maxCopied = history.MinFreed

// Deleted is the outcome of a deletion.
type Deleted struct {
	ID string
	// Count is the number of entries that went.
	Count int
	// Freed are the files that the history has not kept, because the disk is full.
	Freed []string
}

// Delete deletes a file, a link (not its target) or a folder. A folder with content needs recursive.
func (c *Change) Delete(name string, recursive bool) (done Deleted, err error) {
	p, err := c.entry(name)
	if err != nil {
		return done, err
	}
	c.applied = func(log *history.Log, step *history.Step) { done.Freed = log.FreeDeleted(step) }
	done.ID, err = c.commit([]string{p.Abs()}, func() error {
		if !recursive && hasContent(p) {
			return sdk.Errorf(sdk.CodeInvalidArgument, "%s is a folder with content; set recursive to delete it all", p)
		}
		done.Count, err = c.addRemoval(p)
		return err
	})
	return done, err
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
	if op.Before, err = c.diskStat(op.Path); err != nil {
		return 0, err
	}
	op.Whole = op.Before.Kind == history.Folder || op.Before.Size > maxCopied
	if !op.Whole {
		op.Before, err = c.plannedState(op.Path)
		return 1, cmp.Or(err, c.add(op))
	}
	op.Before.Open, op.Before.HardLink = nil, nil
	if op.Before.Kind == history.Folder {
		err = c.checkContent(p, nil, func(dir *disk.Dir, entry fs.DirEntry) error {
			op.Inside++
			if !entry.Type().IsRegular() {
				return nil
			}
			info, _ := dir.Stat(entry.Name()) // it may just have gone
			op.Before.Size += info.Size
			return nil
		})
	}
	return op.Inside + 1, cmp.Or(err, c.add(op))
}
