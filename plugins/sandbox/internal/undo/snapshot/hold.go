package snapshot

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// Hold keeps the files of tree that are not in the cache, in the new folder dir. It
// tries a clone, then with mayCopy a copy, smallest first, and last a hard link. A link
// outlasts a deletion, but not a write in place. mayCopy needs a tree of the whole checkout.
//
// Delete dir when the run ends, so that no link keeps a person from freeing room.
func (t *Tracker) Hold(tree *Tree, dir string, mayCopy bool) error {
	if tree.uncopied == 0 {
		if mayCopy {
			history.RemoveAll(t.copiesDir)
		}
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	held, err := disk.OpenDir(dir, "")
	if err != nil {
		return err
	}
	defer held.Close()
	folders, err := disk.OpenTree(t.top)
	if err != nil {
		return err
	}
	defer folders.Close()
	var files []largeFile
	tree.walkUncopied("", func(path string, entry *Entry) { files = append(files, largeFile{path: path, entry: entry}) })
	slices.SortStableFunc(files, func(a, b largeFile) int { return cmp.Compare(a.entry.Stamp.Size, b.entry.Stamp.Size) })
	var copies *largeCopies
	if mayCopy {
		if copies, err = t.openCopies(files); err != nil {
			return err
		}
		defer copies.dir.Close()
	}
	canClone := true
	for _, file := range files {
		// A file that cannot be held is named as a loss, if the run changes it.
		folder, name, err := folders.Parent(file.path)
		if err != nil || held.Has(heldName(file.entry)) {
			continue
		}
		canClone = canClone && folder.Clone(name, held, heldName(file.entry)) == nil
		if !canClone && (!mayCopy || !copies.hold(file, folder, name, held)) {
			_ = folder.Link(name, held, heldName(file.entry))
		}
	}
	return nil
}

func (t *Tree) walkUncopied(prefix string, visit func(path string, entry *Entry)) {
	for i := range t.Entries {
		if entry := &t.Entries[i]; entry.NeedsHolding() {
			visit(prefix+entry.Name, entry)
		} else if entry.Tree != nil && entry.Tree.uncopied > 0 {
			entry.Tree.walkUncopied(prefix+entry.Name+"/", visit)
		}
	}
}

func heldName(entry *Entry) string { return strconv.FormatUint(entry.Stamp.Inode, 10) }

// BindHeld makes the state of entry read from what [Tracker.Hold] put in dir, if that is still as entry was.
func BindHeld(state *history.State, entry *Entry, dir string) {
	path := dir + "/" + heldName(entry)
	held := disk.StampOf(path)
	isLink := held.Inode == entry.Stamp.Inode
	if held.Inode == 0 || held.Size != entry.Stamp.Size || isLink && held.Modified != entry.Stamp.Modified {
		return
	}
	state.Open = history.OpenPart(path, 0, held.Size)
	state.HardLink = func(to *disk.Dir, name string) error {
		from, err := disk.OpenDir(dir, "")
		if err != nil {
			return err
		}
		defer from.Close()
		// If the file still has a name in the checkout, it can be changed by that.
		if info, err := from.Stat(heldName(entry)); err != nil || isLink && info.Shared {
			return errors.ErrUnsupported
		}
		return from.Link(heldName(entry), to, name)
	}
}
