package record

import (
	"crypto/sha256"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/rebuild"
	"github.com/lds/lds/sdk/disk"
)

// A checkout reads files through no link. One that has gone has none.
type checkout struct {
	top     string
	folders *disk.Tree
}

func openCheckout(top string) checkout {
	folders, _ := disk.OpenTree(top)
	return checkout{top, folders}
}

func (c checkout) close() {
	if c.folders != nil {
		c.folders.Close()
	}
}

func (c checkout) parentOf(path string) (dir *disk.Dir, name string, ok bool) {
	if c.folders == nil {
		return nil, "", false
	}
	dir, name, err := c.folders.Parent(strings.TrimPrefix(path[len(c.top):], "/"))
	return dir, name, err == nil
}

func (c checkout) look(path string) (state history.State, info disk.Info) {
	if dir, name, ok := c.parentOf(path); ok {
		var err error
		if info, err = dir.Stat(name); err == nil {
			state, _ = history.StateOf(dir, name, info)
		}
	}
	return state, info
}

// withoutRebuildable drops the making of folders that can be rebuilt, and of what
// they hold. Undoing a run leaves those.
func (c checkout) withoutRebuildable(ops []history.Op) []history.Op {
	dropped := map[string]bool{}
	return slices.DeleteFunc(ops, func(op history.Op) bool {
		if op.To != "" || op.Before.Kind != history.Absent {
			return false
		}
		drop := dropped[filepath.Dir(op.Path)]
		if !drop && op.After.Kind == history.Folder {
			dir, name, ok := c.parentOf(op.Path)
			drop = ok && rebuild.Looks(dir, name)
		}
		if drop {
			dropped[op.Path] = true
		}
		return drop
	})
}

// keepNewContent lets the step store the first few files as the run left them, for diffs.
func keepNewContent(step *history.Step, top string) {
	const maxFiles, maxBytes = 200, 8 << 20
	now := openCheckout(top)
	defer now.close()
	var count, size int64
	for i := range step.Ops {
		after := &step.Ops[i].After
		if after.Kind != history.File || after.Unread || after.Open != nil {
			continue
		}
		if count, size = count+1, size+after.Size; count > maxFiles || size > maxBytes {
			return
		}
		if content := now.read(step.Ops[i].Path, after.Size); sha256.Sum256(content) == after.Sum {
			after.Open = history.Holding(after.Mode, string(content)).Open
		}
	}
}

func (c checkout) read(path string, size int64) []byte {
	dir, name, ok := c.parentOf(path)
	if !ok {
		return nil
	}
	f, err := dir.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	content, _ := io.ReadAll(io.LimitReader(f, size+1))
	return content
}
