package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/store"
)

const (
	maxSteps = 5000
	idPrefix = "snap-"
)

// A Log is the user's steps in all projects, so that a file has one history
// from whichever root it is reached. Reading needs no lock.
type Log struct{ dir string }

// Open returns the user's Log. It touches no file.
func Open(s *sdk.Session) Log { return Log{filepath.Join(s.StateDir, "sandbox", "history")} }

// Lock keeps the file tools of every lds process from changing anything.
func (l Log) Lock(ctx context.Context) (unlock func(), err error) {
	return store.Lock(ctx, filepath.Join(l.dir, "lock"))
}

// An entry is a step's file. Its name, TIME-SIZE.step, is all that pruning reads.
type entry struct{ nanos, size int64 }

func (e entry) id() string { return fmt.Sprintf("%s%016x", idPrefix, e.nanos) }

func (l Log) path(e entry) string {
	return filepath.Join(l.dir, fmt.Sprintf("%016x-%x.step", e.nanos, e.size))
}

// entries returns the steps' files, newest first.
func (l Log) entries() ([]entry, error) {
	listed, err := os.ReadDir(l.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []entry
	for _, file := range slices.Backward(listed) {
		when, size, _ := strings.Cut(strings.TrimSuffix(file.Name(), ".step"), "-")
		nanos, err1 := strconv.ParseInt(when, 16, 64)
		bytes, err2 := strconv.ParseInt(size, 16, 64)
		if cmp.Or(err1, err2) == nil {
			entries = append(entries, entry{nanos, bytes})
		}
	}
	return entries, nil
}

// Steps yields the steps, newest first. It passes over any that cannot be
// read, so that one damaged file does not cost the rest.
func (l Log) Steps(ctx context.Context) iter.Seq2[*Step, error] {
	return func(yield func(*Step, error) bool) {
		entries, err := l.entries()
		for _, e := range entries {
			if err = ctx.Err(); err != nil {
				break
			}
			if step, err := decode(l.path(e)); err == nil && !yield(step, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Get returns the step with the given id.
func (l Log) Get(id string) (*Step, error) {
	entries, err := l.entries()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.id() == idPrefix+strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), idPrefix) {
			return decode(l.path(e))
		}
	}
	return nil, sdk.Errorf(
		sdk.CodeNotFound,
		"snapshot not found: %s; it may have been pruned. List the history for the ids",
		clip.Line(id, 100),
	)
}

// Add stores step, and sets its ID and Time. From then on each Before reads
// from the store. drop takes the step out again. The caller holds the lock.
func (l Log) Add(step *Step) (drop func(), err error) {
	entries, err := l.entries()
	if err != nil {
		return nil, err
	}
	step.Time = time.Now()
	e := entry{nanos: step.Time.UnixNano()}
	if len(entries) > 0 {
		e.nanos = max(e.nanos, entries[0].nanos+1) // the clock may have gone back
	}
	step.ID = e.id()

	f, err := os.OpenFile(filepath.Join(l.dir, "unfinished"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	e.size, err = encode(f, step)
	if err = cmp.Or(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), l.path(e))
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return nil, fmt.Errorf("nothing was changed, because the change could not be saved for undo: %w", err)
	}
	for i := range step.Ops {
		step.Ops[i].Before.bind(l.path(e))
	}
	return func() { _ = os.Remove(l.path(e)) }, nil
}

// Prune deletes the oldest steps beyond the limits, but never the newest. The
// caller holds the lock.
func (l Log) Prune(bounds limits.Limits, now time.Time) {
	entries, _ := l.entries()
	oldest := now.AddDate(0, 0, -bounds.HistoryDays).UnixNano()
	var total int64
	for i, e := range entries {
		total += e.size
		if i > 0 && (i >= maxSteps || total > int64(bounds.HistoryMB)<<20 || e.nanos < oldest) {
			_ = os.Remove(l.path(e))
		}
	}
}
