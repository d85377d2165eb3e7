package history

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

// A View reads the Logs that bear on some paths, so that a file has one history
// from whichever root it is reached. It must be closed.
type View struct {
	ctx     context.Context
	session *sdk.Session
	logs    []*Log
	blobs   *BlobReader
	// running, if set, returns the changes so far of runs that have not ended.
	running func() []*Step
	// touching keeps what stepsTouching has read.
	touching map[string][]*Step
}

// NewView returns a View of the changes at and under the resolved paths.
func NewView(ctx context.Context, s *sdk.Session, paths ...string) *View {
	v := &View{ctx: ctx, session: s, logs: []*Log{legacyLog(s)}, blobs: NewBlobReader(ctx, s)}
	for _, path := range paths {
		v.add(For(s, Top(s, path)))
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			v.add(ownLog(s, dir).at(""))
		}
	}
	return v
}

// WithNested adds the Logs of the checkouts inside the folder dir. A session
// whose root is a submodule keeps its steps in such a one.
func (v *View) WithNested(dir string) *View {
	for _, log := range allLogs(v.session) {
		if roots.Within(dir, log.top) && ownLog(v.session, log.top).home == log.home {
			v.add(log)
		}
	}
	return v
}

// WithWorktrees adds the Logs of the worktrees of the root's repository for which
// wanted returns true, and returns those worktrees. removed says that one is gone.
func (v *View) WithWorktrees(wanted func(top string, removed bool) bool) (tops []string) {
	repo, ok := roots.FindCheckout(v.session.Root)
	if !ok {
		return nil
	}
	for _, log := range allLogs(v.session) {
		gitDir, _ := os.Readlink(log.mainLink())
		if checkout, ok := roots.FindCheckout(log.top); gitDir == "" && ok && checkout.Linked() {
			gitDir = checkout.CommonDir
		}
		if gitDir == repo.CommonDir && wanted(log.top, ownLog(v.session, log.top).home != log.home) {
			v.add(log)
			tops = append(tops, log.top)
		}
	}
	return tops
}

func (v *View) add(log *Log) {
	if !slices.ContainsFunc(v.logs, func(other *Log) bool { return other.home == log.home }) && log.exists() {
		v.logs = append(v.logs, log)
	}
}

// Logs returns the checkouts' Logs that the View reads.
func (v *View) Logs() []*Log { return v.logs[1:] }

// Close ends the reading of the steps' contents.
func (v *View) Close() { v.blobs.Close() }

// Steps yields the steps from the newest back to the id since, which may be
// empty. It may leave out those that touch none of paths, if any are given.
//
// For a step that cannot be understood it yields a *[DamagedError], and can go
// on. Any other error is the last.
func (v *View) Steps(since string, paths ...string) iter.Seq2[*Step, error] {
	oldest, _ := ParseID(since)
	return func(yield func(*Step, error) bool) {
		remaining := make([][]*entry, len(v.logs))
		for i, log := range v.logs {
			var err error
			if remaining[i], err = log.entries(); err != nil {
				yield(nil, err)
				return
			}
		}
		for {
			i, e := takeNewest(remaining)
			if e == nil || e.nanos < oldest {
				return
			}
			if !e.mayTouch(paths) {
				continue
			}
			if err := v.ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			step, err := v.logs[i].read(e, v.blobs)
			if errors.Is(err, fs.ErrNotExist) {
				continue // it has just been pruned
			}
			if err == nil && e.areas.Load() == nil {
				e.remember(step)
			}
			if !yield(step, err) || err != nil && !IsDamaged(err) {
				return
			}
		}
	}
}

// IsDamaged reports whether err is a *[DamagedError].
func IsDamaged(err error) bool {
	_, damaged := errors.AsType[*DamagedError](err)
	return damaged
}

// takeNewest takes the newest entry off the ends of lists, and tells from which.
func takeNewest(lists [][]*entry) (from int, newest *entry) {
	for i, list := range lists {
		if len(list) > 0 && (newest == nil || list[len(list)-1].nanos > newest.nanos) {
			from, newest = i, list[len(list)-1]
		}
	}
	if newest != nil {
		lists[from] = lists[from][:len(lists[from])-1]
	}
	return from, newest
}

// Get returns the step with the given id. A run that changed several checkouts
// has a part in each, and all of those are returned.
func (v *View) Get(id string) (parts []*Step, err error) {
	nanos, ok := ParseID(id)
	for _, log := range v.logs {
		entries, err := log.entries()
		if err != nil {
			return nil, err
		}
		if i, found := find(entries, nanos); found && ok {
			step, err := log.read(entries[i], v.blobs)
			if err != nil {
				return nil, err
			}
			parts = append(parts, step)
		}
	}
	if parts == nil {
		return nil, sdk.Errorf(sdk.CodeNotFound, "snapshot not found: %s; it may have been pruned, "+
			"or be from another project or worktree. List the history for the ids", clip.Line(id, 100))
	}
	return parts, nil
}

// ParseID returns the time that an id stands for.
func ParseID(id string) (nanos int64, ok bool) {
	nanos, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), idPrefix), 16, 64)
	return nanos, err == nil
}
