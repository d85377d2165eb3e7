package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/rebuild"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// maxEntries bounds a snapshot, and so the memory that it takes.
const maxEntries = 1_000_000

var errTooMany = sdk.Errorf(sdk.CodeTooLarge,
	"the checkout has over %d files; put a CACHEDIR.TAG in the folders that can be rebuilt", maxEntries)

// A scan brings a snapshot up to date.
type scan struct {
	ctx     context.Context
	session *sdk.Session
	cache   *cache
	top     string
	// gitDir is the repository's git folder, which may have any name.
	gitDir string
	// maxFile bounds a file that is kept, and maxCopies all copies together.
	maxFile, maxCopies int64
	// watcher, which may be nil, is told of each folder before it is listed.
	watcher *watcher
	// changed names the folders to list. If it is nil, all are listed.
	changed *changedFolders

	workers chan struct{}
	seen    atomic.Int64
	// copyFreely counts down the bytes that are copied without asking git whether it has them.
	copyFreely atomic.Int64
}

// A folder is one that the scan is in.
type folder struct {
	*disk.Dir
	// commit is read on first need, since that takes a run of git.
	commit *commit
}

// run returns the snapshot of the whole checkout.
func (s *scan) run(old *Tree) (*Tree, error) {
	dir, err := disk.OpenDir(s.top, "")
	if disk.IsAbsent(err) {
		return s.cache.putTree(s.ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	checkout, _ := roots.FindCheckout(s.top)
	s.gitDir = checkout.CommonDir
	s.workers = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)
	return s.folder(s.checkout(dir), old, s.changed == nil)
}

// checkout returns the folder at the top of the scan, or of a nested repository.
func (s *scan) checkout(dir *disk.Dir) folder {
	return folder{Dir: dir, commit: s.commitAt(dir.Path())}
}

// folder returns the snapshot of f. With all, every folder in it is listed.
func (s *scan) folder(f folder, old *Tree, all bool) (*Tree, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	entries := slices.Clone(old.entries())
	if all || s.changed.listed[f.Path()] {
		var err error
		if entries, err = s.list(f, old); err != nil {
			return nil, err
		}
	}
	var busy sync.WaitGroup
	errs := make([]error, len(entries))
	for i := range entries {
		entry := &entries[i]
		if !entry.isEntered() {
			continue
		}
		path := f.Path() + "/" + entry.Name
		whole := all || entry.Tree == nil || s.changed.arrived[path]
		if !whole && !s.changed.onTheWay[path] {
			continue
		}
		select {
		case s.workers <- struct{}{}:
			busy.Go(func() {
				errs[i] = s.enter(f, entry, whole)
				<-s.workers
			})
		default:
			errs[i] = s.enter(f, entry, whole)
		}
	}
	busy.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	// A folder can go between being listed and being entered.
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" })
	if old != nil && slices.Equal(entries, old.Entries) {
		return old, nil
	}
	return s.cache.putTree(s.ctx, entries)
}

// enter brings the entry of a folder in parent up to date.
func (s *scan) enter(parent folder, entry *Entry, all bool) error {
	dir, err := parent.Child(entry.Name)
	if errors.Is(err, fs.ErrPermission) {
		*entry = skippedFolder(entry.Name, disk.Info{Mode: entry.Mode, Stamp: entry.Stamp}, Unreadable)
		return nil
	}
	if err != nil {
		*entry = Entry{}
		return unlessGone(err)
	}
	defer dir.Close()
	info, err := dir.Stat(".")
	if err != nil {
		*entry = skippedFolder(entry.Name, disk.Info{Mode: entry.Mode, Stamp: entry.Stamp}, Unreadable)
		return nil
	}
	f := folder{Dir: dir, commit: parent.commit}
	if _, err := dir.Stat(".git"); err == nil {
		if checkout, ok := roots.FindCheckout(dir.Path()); ok && checkout.Path == dir.Path() && checkout.Linked() {
			*entry = skippedFolder(entry.Name, info, Worktree)
			return nil
		}
		f = s.checkout(dir)
	}
	tree, err := s.folder(f, entry.Tree, all)
	if err == nil {
		entry.Mode, entry.Stamp, entry.Tree, entry.Sum = info.Mode, info.Stamp, tree, tree.Sum
	}
	return err
}

// list returns the entries of f. Those of folders still have their old Trees.
func (s *scan) list(f folder, old *Tree) ([]Entry, error) {
	s.watcher.add(f.Path())
	listed, err := f.List()
	if err != nil {
		return nil, unlessGone(err)
	}
	if s.seen.Add(int64(len(listed))) > maxEntries {
		return nil, errTooMany
	}
	entries := make([]Entry, 0, len(listed))
	var shares bool
	for _, item := range listed {
		name := item.Name()
		if disk.IsTempName(name) {
			continue
		}
		now := time.Now()
		info, err := f.Stat(name)
		var entry Entry
		if err == nil {
			entry, err = s.entry(f, name, info, old.find(name), now)
		}
		if err == nil {
			entries = append(entries, entry)
			shares = shares || info.Shared
		} else if err := unlessGone(err); err != nil {
			return nil, err
		}
	}
	s.watcher.note(f.Path(), shares)
	return entries, nil
}

// entry returns the entry for name in f. old is the one in the old snapshot, or nil.
func (s *scan) entry(f folder, name string, info disk.Info, old *Entry, now time.Time) (_ Entry, err error) {
	entry := Entry{Name: name, Mode: info.Mode, Stamp: info.Stamp}
	switch info.Mode.Type() {
	case fs.ModeDir:
		return s.folderEntry(f, name, info, old), nil
	case fs.ModeSymlink:
		entry.Text, err = f.Readlink(name)
	case 0:
		if old != nil && old.NeedsHolding() {
			info.Change = old.Stamp.Change // holding it by a link has changed that
		}
		if old != nil && old.Mode == info.Mode && old.Stamp == info.Stamp && !old.Recent {
			return *old, nil
		}
		entry.Recent = info.Recent(now)
		entry.Skipped, err = s.capture(f, &entry, old)
		if entry.Skipped != 0 {
			entry.Sum, entry.Recent = history.Sum{}, false
		}
	}
	return entry, err
}

func (s *scan) folderEntry(f folder, name string, info disk.Info, old *Entry) Entry {
	// A folder that has been covered stays so, or a run could exempt it.
	wasCovered, wasSkipped := old != nil && old.isEntered(), old != nil && old.Mode.IsDir() && old.Skipped == Rebuildable
	path := filepath.Join(f.Path(), name)
	switch {
	case name == ".git" || path == s.gitDir:
		return skippedFolder(name, info, GitFolder)
	case roots.Within(s.session.StateDir, path), roots.Within(s.session.CacheDir, path):
		return skippedFolder(name, info, Rebuildable)
	case wasSkipped && rebuild.Looks(f.Dir, name), !wasCovered && !wasSkipped && rebuild.Is(s.ctx, f.Dir, name):
		return skippedFolder(name, info, Rebuildable)
	}
	entry := Entry{Name: name, Mode: info.Mode, Stamp: info.Stamp}
	if wasCovered {
		entry.Tree, entry.Sum = old.Tree, old.Sum
	}
	return entry
}

// skippedFolder leaves out the folder's times, so that work inside it changes no snapshot.
func skippedFolder(name string, info disk.Info, why Reason) Entry {
	return Entry{Name: name, Mode: info.Mode, Stamp: disk.Stamp{Inode: info.Inode}, Skipped: why}
}

// unlessGone returns err, or nil if it only says that an entry was deleted or
// replaced while the scan was looking at it.
func unlessGone(err error) error {
	if disk.IsAbsent(err) || disk.IsOtherKind(err) {
		return nil
	}
	return err
}
