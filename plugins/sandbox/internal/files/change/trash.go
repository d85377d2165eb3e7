package change

import (
	"context"
	"path/filepath"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// moveWithTrash moves the path of a Whole deletion into the trash, or out of it.
// The history then has exactly what was deleted, whoever saved a file meanwhile.
func (c *Change) moveWithTrash(ctx context.Context, op history.Op, into bool) error {
	dir, name, err := c.folders.parentOf(op.Path)
	if err != nil {
		return err
	}
	trash, err := disk.OpenDir(filepath.Dir(op.Trash), "")
	if err != nil {
		return err
	}
	defer trash.Close()
	if into {
		return history.Move(ctx, dir, name, trash, filepath.Base(op.Trash))
	}
	return history.Move(ctx, trash, filepath.Base(op.Trash), dir, name)
}
