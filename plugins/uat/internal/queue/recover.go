package queue

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

// patience is how long a move may be another program's. Under the lock, no
// process of lds is making one, but the bridge may be.
const patience = time.Second

// Recover finishes or undoes each move whose process died.
func (q *Queue) Recover(ctx context.Context) error {
	unlock, err := q.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var ids []string
	for _, state := range []State{InProgress, Results} {
		entries, err := q.entries(state)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.ending != atRest {
				ids = append(ids, e.id)
			}
		}
	}
	return q.recover(ctx, ids...)
}

// settled returns a test that is not being moved. The caller holds the lock.
func (q *Queue) settled(ctx context.Context, id string) (*Test, error) {
	for {
		if err := q.recover(ctx, id); err != nil {
			return nil, err
		}
		if t, err := q.Get(id); err != nil || !t.moving() {
			return t, err
		}
	}
}

func (q *Queue) recover(ctx context.Context, ids ...string) error {
	deadline := time.Now().Add(patience)
	for _, id := range ids {
		for _, state := range states {
			for _, ending := range []string{completing, resetting} {
				aside := q.path(state, id+ending)
				if !outlasts(ctx, aside, deadline) {
					continue
				}
				var err error
				if arrived := q.restingPlace(id); arrived != "" {
					q.dropPages(id, arrived)
					err = os.Remove(aside)
				} else {
					q.dropPages(id, state)
					err = os.Rename(aside, q.path(state, id+atRest))
				}
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// outlasts reports whether the file at path is still there at the deadline.
func outlasts(ctx context.Context, path string, deadline time.Time) bool {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Lstat(path); err != nil || time.Now().After(deadline) {
			return err == nil
		}
	}
	return false
}
