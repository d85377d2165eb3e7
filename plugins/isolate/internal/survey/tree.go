package survey

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/stamp"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// watchFrom is the number of folders from which a Tree asks the OS for notices of
// changes. Below it, a look at each folder is quick enough.
const watchFrom = 500

// A folder is the listing of one folder, as it last was.
type folder struct {
	path  string
	stamp stamp.Stamp
	// stale means that the folder may have changed since it was listed, even if its stamp has not.
	stale bool
	// watch is the number of the folder's watch, or 0. A watched folder is made stale by any change.
	watch int32

	entries []entry
	// ownLinks are the paths of the links among the entries.
	ownLinks []string
	// children are the folders among the entries, but for .git. A worktree has none.
	children []*folder
	hasGit   bool
	// worktree means that the folder is a linked worktree inside the workspace.
	worktree bool

	// marks are the entries that need a rule, under the rules that marksFor names.
	marks    []mark
	marksFor string
}

// A version stands for all of a Tree's listings, and keeps what has been worked out from them. Any change gives
// the Tree a new one. Most commands add and remove no file, so the next survey need not go through every folder.
type version struct {
	// links is nil until it is known.
	links []string
	// marked are the worktrees, and the folders that have marks under the rules that markedFor names.
	marked    []*folder
	markedFor string
}

type entry struct {
	name string
	kind fs.FileMode
}

func (e entry) isGit() bool  { return strings.EqualFold(e.name, ".git") }
func (e entry) isLink() bool { return e.kind&fs.ModeSymlink != 0 }

// refresh brings the listings up to date. A folder that has changed since
// openedSince is first made readable, unless that time is zero.
func (t *Tree) refresh(openedSince time.Time) {
	hasChangedKind := func(f *folder) bool { return f.worktree != isWorktree(f.path) }
	if !t.watcher.markChanged() && t.isAllWatched && !slices.ContainsFunc(t.withGit, hasChangedKind) {
		return
	}
	t.folders, t.withGit, t.isAllWatched = 0, nil, true
	t.update(t.root, openedSince)
}

func isWorktree(dir string) bool {
	checkout, ok := roots.FindCheckout(dir)
	return ok && checkout.Path == dir && checkout.Linked()
}

func (t *Tree) update(f *folder, openedSince time.Time) {
	t.folders++
	if t.folders == watchFrom && t.watcher == nil {
		t.watcher = newWatcher() // the next refresh adds the folders that came before this one
	}
	if f.watch == 0 || f.stale {
		// The watch comes first, so that no change falls between it and the listing.
		t.watcher.add(f)
		now := stamp.Of(f.path)
		if !openedSince.IsZero() && now.ChangedSince(openedSince) {
			Permit(f.path, 0o500) // so that nothing can be hidden by a mode
			t.watcher.add(f)
		}
		if f.stale || now != f.stamp {
			t.list(f, now)
		}
	}
	t.isAllWatched = t.isAllWatched && f.watch != 0 && !f.stale
	if f.hasGit && f != t.root {
		t.withGit = append(t.withGit, f)
		if f.worktree != isWorktree(f.path) {
			f.worktree, t.version = !f.worktree, new(version)
		}
	}
	if f.worktree {
		return
	}
	for _, child := range f.children {
		t.update(child, openedSince)
	}
}

func (t *Tree) list(f *folder, now stamp.Stamp) {
	t.version = new(version)
	began := time.Now()
	found, err := disk.EntriesAt(f.path)
	slices.SortFunc(found, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	// Without a watch, a change in the same tick of the clock would leave the same stamp.
	f.stamp, f.stale = now, err != nil || f.watch == 0 && now.ChangedSince(began)
	f.entries, f.marksFor, f.worktree = make([]entry, len(found)), "", false

	gone := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		gone[child.path] = child
	}
	f.children, f.ownLinks = nil, nil
	for i, e := range found {
		f.entries[i] = entry{e.Name, e.Type}
		if f.entries[i].isLink() {
			f.ownLinks = append(f.ownLinks, f.path+"/"+e.Name)
		}
		if !e.Type.IsDir() || f.entries[i].isGit() {
			continue
		}
		path := f.path + "/" + e.Name
		child := gone[path]
		if child != nil && child.stamp.Inode == stamp.Of(path).Inode {
			delete(gone, path)
		} else {
			child = &folder{path: path, stale: true}
		}
		f.children = append(f.children, child)
	}
	f.hasGit = slices.ContainsFunc(f.entries, entry.isGit)
	for _, child := range gone {
		t.forget(child)
	}
}

func (t *Tree) forget(f *folder) {
	t.watcher.remove(f)
	for _, child := range f.children {
		t.forget(child)
	}
}

// Permit adds bits to the mode of a folder.
func Permit(dir string, bits fs.FileMode) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&bits != bits {
		_ = os.Chmod(dir, info.Mode()|bits)
	}
}
