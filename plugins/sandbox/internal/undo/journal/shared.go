package journal

import (
	"io/fs"
	"slices"

	"github.com/lds/lds/sdk/disk"
)

// Link is told that call is about to make to a hard link to from. Either is nil
// if it lies outside the run's checkouts.
func (w *Writer) Link(call Call, from, to *Entry) error {
	if from != nil && from.Exists {
		w.noteShared(from.Info.Inode, from.Path)
		if to != nil {
			w.noteShared(from.Info.Inode, to.Path)
		}
	}
	switch {
	case to == nil:
		return nil
	case from.IsLink():
		return w.Symlink(call, to)
	}
	return w.Change(call, to, Create)
}

func (w *Writer) noteShared(inode uint64, path string) {
	if w.sharedNames != nil && !slices.Contains(w.sharedNames[inode], path) {
		w.sharedNames[inode] = append(w.sharedNames[inode], path)
	}
}

// ChangeShared is told that call is about to change a file that has several
// names, by any one of them. It changes under all that the checkouts have.
func (w *Writer) ChangeShared(call Call, inode uint64, intent Intent) error {
	if w.sharedNames == nil {
		w.findShared()
	}
	for _, path := range w.sharedNames[inode] {
		e, err := w.Find(path)
		if err == nil && e.covered && e.Info.Inode == inode {
			err = w.touch(call, e, intent)
		} else {
			err = nil
		}
		e.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// findShared looks through the checkouts. Few runs write to a file with several names, so few pay for that.
func (w *Writer) findShared() {
	w.sharedNames = map[uint64][]string{}
	for _, a := range w.areas {
		_ = walk(a.dir, ".", a.Top, func(dir *disk.Dir, path string, entry fs.DirEntry) bool {
			if entry.IsDir() {
				return w.coversFolder(a, path[len(a.Top)+1:])
			}
			if info, err := dir.Stat(entry.Name()); err == nil && info.Shared {
				w.noteShared(info.Inode, path)
			}
			return false
		})
	}
}
