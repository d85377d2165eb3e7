// Package snapshot keeps a snapshot of a checkout's files, from which any of
// them can be brought back byte for byte.
//
// A snapshot is a [Tree] of folders that never changes. A later one shares the
// folders in which nothing happened, so it is quick to take, store and compare.
// A file whose bytes are those of a committed blob refers to git. Any other is
// copied into the checkout's cache, unless it is too large for that. Such a
// file is held by a clone, a copy or a hard link while a run lasts.
package snapshot

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/codec"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
)

// A Tree is the content of a folder. The nil Tree is empty.
type Tree struct {
	// Entries are sorted by name.
	Entries []Entry
	// Sum names the Tree in the cache.
	Sum history.Sum
	// count is the number of entries at all depths, and uncopied that of the files among them that need holding.
	count, uncopied int
}

// An Entry is a file, a link or a folder.
type Entry struct {
	Name  string
	Mode  fs.FileMode
	Stamp disk.Stamp
	// Skipped, if not zero, says why the content is not in the snapshot.
	Skipped Reason

	// Sum names a file's content, or a folder's Tree.
	Sum  history.Sum
	Tree *Tree
	// Text is a link's target, or the id of the git blob that holds a file's content.
	Text string
	// CRLF says that the file has CRLF for each LF of that blob.
	CRLF bool
	// Recent says that the file could change again and keep its Stamp.
	Recent bool
}

// A Reason tells why an entry's content was skipped. The numbers are stored.
type Reason uint8

// The reasons.
const (
	Rebuildable Reason = iota + 1
	TooLarge
	NoRoom
	Unreadable
	GitFolder
	Worktree
)

func (t *Tree) entries() []Entry {
	if t == nil {
		return nil
	}
	return t.Entries
}

func (t *Tree) find(name string) *Entry {
	entries := t.entries()
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return nil
	}
	return &entries[i]
}

// Lookup returns the entry at the relative path, or nil. known is false if the
// path lies in a folder that was skipped.
func (t *Tree) Lookup(path string) (entry *Entry, known bool) {
	for {
		name, rest, deeper := strings.Cut(path, "/")
		entry = t.find(name)
		if entry == nil || !deeper {
			return entry, true
		}
		if entry.Mode.IsDir() && entry.Skipped != 0 {
			return nil, false
		}
		t, path = entry.Tree, rest
	}
}

// Walk calls visit with the path of each entry at any depth, after prefix.
func (t *Tree) Walk(prefix string, visit func(path string, entry *Entry)) {
	for i := range t.entries() {
		entry := &t.Entries[i]
		visit(prefix+entry.Name, entry)
		if entry.Tree != nil {
			entry.Tree.Walk(prefix+entry.Name+"/", visit)
		}
	}
}

// Compare calls visit with each path at which the trees may differ, after prefix.
func Compare(before, after *Tree, prefix string, visit func(path string)) {
	if before != nil && after != nil && before.Sum == after.Sum {
		return
	}
	for _, old := range before.entries() {
		if now := after.find(old.Name); now == nil {
			visit(prefix + old.Name)
			Compare(old.Tree, nil, prefix+old.Name+"/", visit)
		} else if old != *now {
			visit(prefix + old.Name)
			Compare(old.Tree, now.Tree, prefix+old.Name+"/", visit)
		}
	}
	for _, now := range after.entries() {
		if before.find(now.Name) == nil {
			visit(prefix + now.Name)
			Compare(nil, now.Tree, prefix+now.Name+"/", visit)
		}
	}
}

// isCopied reports whether the entry is a file whose content is in the cache.
func (e *Entry) isCopied() bool { return e.Mode.IsRegular() && e.Skipped == 0 && e.Text == "" }

// NeedsHolding reports whether the entry is a file that could have been copied but for its size.
func (e *Entry) NeedsHolding() bool {
	return e.Mode.IsRegular() && e.Skipped != 0 && e.Skipped != Unreadable
}

// isEntered reports whether the entry is a folder whose content is in the snapshot.
func (e *Entry) isEntered() bool { return e.Mode.IsDir() && e.Skipped == 0 }

func describeEntry(c *codec.Codec, e *Entry) {
	c.String(&e.Name)
	codec.Int(c, &e.Mode)
	codec.Int(c, &e.Stamp.Inode)
	codec.Int(c, &e.Stamp.Size)
	codec.Int(c, &e.Stamp.Modified)
	codec.Int(c, &e.Stamp.Change)
	codec.Int(c, &e.Skipped)
	c.Fixed(e.Sum[:])
	c.String(&e.Text)
	c.Bool(&e.CRLF)
	c.Bool(&e.Recent)
}
