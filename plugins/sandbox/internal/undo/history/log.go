package history

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Log is the steps of one checkout, one file each. Reading needs no lock.
type Log struct {
	session *sdk.Session
	// top is the checkout, home the folder of all that is kept for it, and dir that of the steps.
	top, home, dir string
	// discarded are folders to delete once the lock is released.
	discarded []string
	// keepsHome says that home must not be renamed.
	keepsHome bool
}

// KeepHome keeps [Log.Lock] from renaming a Log that the checkout has taken over.
// Steps that have been read already could not find their contents after that.
func (l *Log) KeepHome() { l.keepsHome = true }

// Top returns the checkout's folder.
func (l *Log) Top() string { return l.top }

// RunsDir returns the folder for the records of runs that are in progress.
func (l *Log) RunsDir() string { return filepath.Join(l.home, "runs") }

// CacheDir returns the folder for what is known of the checkout's files. It may
// be deleted whenever no run is in progress.
func (l *Log) CacheDir() string { return filepath.Join(l.home, "cache") }

// Lock keeps every other lds process from changing the checkout through a file
// tool, and from adding to its Log.
func (l *Log) Lock(ctx context.Context) (unlock func(), err error) {
	var release func()
	err = l.WithSpace(0, func() (err error) {
		if err = l.establish(); err == nil {
			release, err = store.Lock(ctx, filepath.Join(l.home, "lock"))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() {
		discarded := l.discarded
		l.discarded = nil
		release()
		RemoveAll(discarded...)
	}, nil
}

// Now returns the time in nanoseconds, or a later one if the clock has gone
// back since the newest step. The caller holds the lock.
func (l *Log) Now() int64 {
	now := time.Now().UnixNano()
	if entries, _ := l.entries(); len(entries) > 0 {
		return max(now, entries[len(entries)-1].nanos+1)
	}
	return now
}

// Unused returns nanos, or the first later time at which the Log has no step.
// The caller holds the lock.
func (l *Log) Unused(nanos int64) int64 {
	entries, _ := l.entries()
	for _, taken := find(entries, nanos); taken; _, taken = find(entries, nanos) {
		nanos++
	}
	return nanos
}

// Add stores step at the time nanos, from [Log.Now] or [Log.Unused], and sets its
// ID. From then on each Before reads from the store. drop takes the step out
// again. The caller holds the lock.
func (l *Log) Add(ctx context.Context, step *Step, nanos int64) (drop func(), err error) {
	e := &entry{nanos: nanos}
	step.ID, step.Time, step.Root = e.id(), time.Unix(0, nanos), l.session.Root
	step.dateOps()
	if main, _ := os.Readlink(l.mainLink()); main != "" {
		step.Worktree = l.top // which may have been removed
	}
	for checkout := range roots.Enclosing(l.top) {
		if checkout.Linked() {
			step.Worktree = checkout.Path
			break
		}
	}
	if err := l.WithSpace(step.needs(), func() error { return l.write(ctx, step, e) }); err != nil {
		return nil, fmt.Errorf("the change could not be saved for undo: %w", err)
	}
	for i := range step.Ops {
		l.bind(e, &step.Ops[i].Before)
		step.Ops[i].Trash = l.trash(e, step, i)
	}
	return func() { l.remove(e) }, nil
}

// needs returns about how much room it takes to store the step, and to apply it
// if it is a file tool's.
func (s *Step) needs() (size int64) {
	for _, op := range s.Ops {
		if op.Before.Open != nil && op.Before.Kept == "" && !op.wantsLink() {
			size += op.Before.Size
		}
		if s.Began == 0 && op.After.Open != nil {
			size += op.After.Size
		}
	}
	return size
}

func (l *Log) write(ctx context.Context, step *Step, e *entry) error {
	ops, err := slices.Clone(step.Ops), l.makeFolder(step, e)
	if err == nil {
		l.linkFiles(step, e)
		err = l.writeFile(ctx, step, e, nil)
	}
	if err != nil {
		step.Ops = ops
		if step.KeptIn == "" || os.Rename(l.trashDir(e), step.KeptIn) != nil {
			RemoveAll(l.trashDir(e))
		}
	}
	return err
}

// writeFile writes the step's file as that of e, in place of that of old if it is not nil.
func (l *Log) writeFile(ctx context.Context, step *Step, e, old *entry) error {
	return l.change(e, old, func() error {
		f, err := os.CreateTemp(l.dir, unfinishedPrefix)
		if err != nil {
			return err
		}
		e.size, err = encode(ctx, f, step, l.top)
		e.size += step.sizeInFolder()
		if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
			err = os.Rename(f.Name(), l.path(e))
		}
		if err != nil {
			_ = os.Remove(f.Name())
		} else if old != nil && old.size != e.size {
			_ = os.Remove(l.path(old))
		}
		return err
	})
}

// unfinishedPrefix starts the name of a step's file while it is being written.
const unfinishedPrefix = "unfinished"

// remove deletes a step. What it has in the trash goes later, since that can take long.
func (l *Log) remove(e *entry) {
	_ = l.change(nil, e, func() error { return os.Remove(l.path(e)) })
	if l.home != "" {
		l.discarded = append(l.discarded, l.trashDir(e))
	}
}

func (l *Log) path(e *entry) string { return l.dir + "/" + e.fileName() }

// trashDir is the folder of a step's Kept files, and of what it deleted Whole.
func (l *Log) trashDir(e *entry) string { return l.home + "/trash/" + e.id() }

// trash returns the Trash of the step's op number i.
func (l *Log) trash(e *entry, step *Step, i int) string {
	if !step.Ops[i].Whole {
		return ""
	}
	return filepath.Join(l.trashDir(e), strconv.Itoa(i))
}

// read returns the step of an entry.
func (l *Log) read(e *entry, blobs *BlobReader) (*Step, error) {
	f, err := os.Open(l.path(e))
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	step, err := decode(f, size, l.top)
	if err != nil {
		return nil, &DamagedError{ID: e.id(), Path: l.path(e), Cause: err}
	}
	step.ID = e.id()
	for i := range step.Ops {
		op := &step.Ops[i]
		op.Trash = l.trash(e, step, i)
		for _, state := range []*State{&op.Before, &op.After} {
			l.bind(e, state)
			if state.Blob.ID != "" && blobs != nil {
				blobs.Bind(state)
			}
		}
	}
	return step, nil
}

// bind makes the state's Open read the content that the step holds.
func (l *Log) bind(e *entry, s *State) {
	s.HardLink = nil
	switch {
	case s.Stored:
		s.Open = Checked(l.path(e), s.Sum, OpenPart(l.path(e), s.Offset, s.Size))
	case s.Kept != "":
		s.Open = OpenPart(l.trashDir(e)+"/"+s.Kept, 0, s.Size)
	}
}

// A DamagedError is about a step whose file cannot be understood.
type DamagedError struct {
	ID, Path string
	Cause    error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the step %s is damaged (%s: %v)", e.ID, e.Path, e.Cause)
}

// Unwrap gives the error its code.
func (e *DamagedError) Unwrap() error { return sdk.Errorf(store.CodeUnreadable, "%w", e.Cause) }
