package history

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/lds/lds/sdk/disk"
)

// A large file is not copied into a step's file. It is kept in the step's
// folder, where a hard link costs neither time nor room.

// Files from these sizes on are linked: one that is deleted, and one that is replaced.
const minLinkedDeleted, minLinkedReplaced = MinFreed, 1 << 20

func (o Op) wantsLink() bool {
	return o.Before.HardLink != nil && o.Before.Kept == "" && !o.Before.Prefix &&
		(o.Before.Size >= minLinkedReplaced || o.After.Kind == Absent && o.Before.Size >= minLinkedDeleted)
}

// makeFolder makes the step's folder, if it needs one.
func (l *Log) makeFolder(step *Step, e *entry) error {
	if step.KeptIn == "" && !slices.ContainsFunc(step.Ops, func(o Op) bool { return o.Whole || o.wantsLink() }) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.trashDir(e)), 0o700); err != nil {
		return err
	}
	if step.KeptIn != "" {
		return os.Rename(step.KeptIn, l.trashDir(e))
	}
	return os.MkdirAll(l.trashDir(e), 0o700)
}

// linkFiles keeps the step's large files by hard links. Those that cannot be linked are left to be copied.
func (l *Log) linkFiles(step *Step, e *entry) {
	if !slices.ContainsFunc(step.Ops, Op.wantsLink) {
		return
	}
	dir, err := disk.OpenDir(l.trashDir(e), "")
	if err != nil {
		return
	}
	defer dir.Close()
	for i, op := range step.Ops {
		if name := "linked-" + strconv.Itoa(i); op.wantsLink() && op.Before.HardLink(dir, name) == nil {
			step.Ops[i].Before.Kept = name
		}
	}
}

// sizeInFolder returns the size of what the step's folder holds.
func (s *Step) sizeInFolder() (size int64) {
	for _, op := range s.Ops {
		if op.Whole || op.Before.Kept != "" {
			size += op.Before.Size
		}
	}
	return size
}

// RemoveAll deletes each of the trusted paths with all that it holds, in read-only folders too.
func RemoveAll(paths ...string) {
	for _, path := range paths {
		if parent, err := disk.OpenDir(filepath.Dir(path), ""); err == nil {
			_ = parent.RemoveAll(filepath.Base(path))
			parent.Close()
		}
	}
}
