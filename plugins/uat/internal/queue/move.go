package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// Add queues a new test.
func (q *Queue) Add(ctx context.Context, d Definition) (*Test, error) {
	unlock, err := q.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	id := newID(d)
	for q.restingPlace(id) != "" {
		id = newID(d)
	}
	var o object
	o.set("id", id)
	o.set("name", d.Name)
	o.set("url", d.URL)
	o.set("steps", d.Steps)
	o.set("tags", d.Tags)
	o.set("priority", d.Priority)
	o.set("context", d.Context)
	o.set("created_at", Now())
	o.set("created_by", "claude-code")
	o.set("status", "pending")
	if len(o.indented()) > maxFile/4 { // the rest is room for the result
		return nil, sdk.Errorf(sdk.CodeTooLarge, "the test is over %d MiB; shorten its steps", maxFile>>22)
	}
	return q.write(Pending, id, o)
}

// slug returns the start of the id of a test with this name.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !alphanumeric(r) })
	return fmt.Sprintf("%.40s", cmp.Or(strings.Join(words, "-"), "test"))
}

// newID returns an id that is made of the test's name, without any typed value that may be a password. Ids are in
// file names and logs before a browser has seen which fields take passwords.
func newID(d Definition) string {
	name := (&Test{Definition: d}).ForReaders().Name
	var suffix [4]byte
	_, _ = rand.Read(suffix[:])
	return fmt.Sprintf("%s-%x", slug(name), suffix)
}

// Claim gives a pending test to owner, and returns it as it then stands.
func (q *Queue) Claim(ctx context.Context, id, owner string) (*Test, error) {
	return q.change(ctx, id, func(t *Test) (*Test, error) {
		switch t.State {
		case InProgress:
			return nil, fault(CodeAlreadyClaimed, id, "is already claimed; take another from uat_get_pending")
		case Results, Archive:
			return nil, t.finished()
		}
		// Should we die before the claim is written, it is reaped by this time.
		if err := touch(t.file); err != nil {
			return nil, err
		}
		if err := os.Rename(t.file, q.path(InProgress, id+atRest)); err != nil {
			return nil, err
		}
		q.step()
		_ = os.Rename(q.path(Pending, id+".md"), q.path(InProgress, id+".md")) // there may be none
		o, now := members(t.raw), Now()
		o.set("status", "in-progress")
		o.set("claimed_at", now)
		o.set("claimed_by", "claude-chrome")
		o.set("lds_claim", t.Claim.passTo(owner, now))
		return q.write(InProgress, id, o)
	})
}

// Complete records the outcome of a test that owner may finish. Passwords are
// taken out of it.
func (q *Queue) Complete(ctx context.Context, id, owner string, outcome Outcome) (*Test, error) {
	return q.change(ctx, id, func(t *Test) (*Test, error) {
		if err := q.mayFinish(t, owner); err != nil {
			return nil, err
		}
		for _, r := range outcome.StepResults {
			if r.Index >= len(t.Steps) {
				return nil, fault(sdk.CodeInvalidArgument, id,
					"has %d steps, counted from 0, so there is no step_index %d", len(t.Steps), r.Index)
			}
		}
		outcome = outcome.masked(t.Mask(outcome.StepResults))
		if err := q.storeScreenshots(id, outcome.StepResults); err != nil {
			return nil, err
		}
		var seconds *float64
		if claimed := t.ClaimedAt.Time(); !claimed.IsZero() {
			seconds = new(math.Round(time.Since(claimed).Seconds()))
		}
		o := members(t.raw)
		o.set("status", "completed")
		o.set("result", outcome.Result)
		o.set("completed_at", Now())
		o.set("step_results", outcome.StepResults)
		o.set("summary", outcome.Summary)
		o.set("environment", outcome.Environment)
		o.set("duration_seconds", seconds)
		return q.move(t, completing, Results, o)
	})
}

// Reset makes a claimed or completed test pending again, without its result
// and screenshots. It returns the test as it was.
func (q *Queue) Reset(ctx context.Context, id string) (*Test, error) {
	return q.change(ctx, id, func(t *Test) (*Test, error) {
		switch t.State {
		case Pending:
			return nil, fault(CodeAlreadyPending, id, "is already pending")
		case Archive:
			return nil, t.finished()
		}
		return t, q.requeue(t, 0)
	})
}

func (q *Queue) requeue(t *Test, crashes int) error {
	o := members(t.raw)
	o.remove("claimed_at", "claimed_by", "result", "completed_at", "step_results", "summary", "environment",
		"duration_seconds")
	o.set("status", "pending")
	o.set("reset_at", Now())
	if t.Claim.Version > 0 {
		released := t.Claim.passTo("", "")
		released.Crashes = crashes
		o.set("lds_claim", released)
	}
	if _, err := q.move(t, resetting, Pending, o); err != nil {
		return err
	}
	return q.removeScreenshots(t.ID)
}

func (t *Test) finished() error {
	if t.State == Archive {
		return fault(sdk.CodeNotFound, t.ID, "is archived; queue it anew")
	}
	return fault(CodeAlreadyCompleted, t.ID, "is already completed; uat_reset_test queues it again")
}

// change calls fn with a test at rest, under the lock. If the bridge takes the
// file from under fn, it is called again with the test as it then stands.
func (q *Queue) change(ctx context.Context, id string, fn func(*Test) (*Test, error)) (t *Test, err error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	unlock, err := q.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for range 3 {
		if t, err = q.settled(ctx, id); err != nil {
			return nil, err
		}
		if t, err = fn(t); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return t, err
}

// move takes t to another state, where its content is o.
func (q *Queue) move(t *Test, ending string, to State, o object) (*Test, error) {
	aside := q.path(t.State, t.ID+ending)
	if err := os.Rename(t.file, aside); err != nil {
		return nil, err
	}
	q.step()
	moved, err := q.write(to, t.ID, o)
	if err != nil {
		return nil, errors.Join(err, os.Rename(aside, t.file))
	}
	q.dropPages(t.ID, to)
	q.step()
	return moved, os.Remove(aside)
}

// write stores a test. Its JSON comes last, since that is what puts it in the state.
func (q *Queue) write(state State, id string, o object) (*Test, error) {
	data := o.indented()
	if len(data) > maxFile {
		return nil, fault(sdk.CodeTooLarge, id, "would be over %d MiB; say less", maxFile>>20)
	}
	t, err := parse(data)
	if err != nil {
		return nil, fault(CodeCorrupt, id, "would not be readable: %v", err)
	}
	t.ID, t.State, t.file = id, state, q.path(state, id+atRest)
	if state != InProgress {
		if err := store.WriteFile(q.path(state, id+".md"), t.page(), privateFile); err != nil {
			return nil, err
		}
	}
	q.step()
	if err := store.WriteFile(t.file, data, privateFile); err != nil {
		return nil, err
	}
	q.step()
	return t, nil
}

// dropPages removes a test's Markdown from the states that it is not in.
func (q *Queue) dropPages(id string, keep State) {
	for _, state := range []State{Pending, InProgress, Results} {
		if state != keep {
			_ = os.Remove(q.path(state, id+".md"))
		}
	}
}
