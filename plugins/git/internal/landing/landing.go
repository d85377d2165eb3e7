// Package landing takes a branch's commits to a target branch, and keeps the
// target passing its checks. In its turn, a landing joins the work with the
// target's newest commit in a checkout of its own, checks the result there, and
// only then moves the target. No other checkout is touched before that.
package landing

import (
	"context"
	"errors"
	"slices"

	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// The error codes of a landing, beside those of the sdk.
const (
	CodeConflict          = "merge_conflict"
	CodeChecksFailed      = "checks_failed"
	CodeChecksUnavailable = "checks_unavailable"
	CodeTargetMoved       = "target_moved"
)

// attempts is how often a landing starts again because the target has moved.
// Only a change from outside the queue can do that, such as a person's commit.
const attempts = 3

// ErrTargetMoved is how Landing.Advance says that the target is no longer at the commit that was joined.
var ErrTargetMoved = errors.New("the target has moved")

// A Strategy is a way to join work with the target.
type Strategy string

// The strategies.
const (
	Merge  Strategy = "merge"
	Squash Strategy = "squash"
	Rebase Strategy = "rebase"
)

// A Landing is the work that is to land, and how.
type Landing struct {
	// From is the checkout that has the work, at the commit SHA.
	From *workspace.Workspace
	SHA  string
	// Name is the work's branch, or its commit if it has none.
	Name     string
	Into     string
	Strategy Strategy
	// Advance moves the target from a commit to one of its descendants.
	Advance func(ctx context.Context, from, to string) error

	progress *progress
}

// An Outcome tells how the target has moved. Before and After are the same if it had the work already.
type Outcome struct {
	Before, After string
	Checks        []Check
	Notes         []string
}

// Run waits for the ticket's turn, and then lands the work.
func (l *Landing) Run(ctx context.Context, ticket *queue.Ticket) (*Outcome, error) {
	l.progress = startProgress(ctx)
	defer l.progress.stop()
	err := ticket.Wait(ctx, func(place int) { l.progress.say("place %d in the queue to land", place) })
	if err != nil {
		return nil, err
	}
	for range attempts {
		outcome, err := l.attempt(ctx)
		if !errors.Is(err, ErrTargetMoved) {
			return outcome, err
		}
	}
	return nil, sdk.Errorf(CodeTargetMoved,
		"nothing landed: %s moved while the checks ran, %d times in a row; call git_land again", l.Into, attempts)
}

func (l *Landing) attempt(ctx context.Context) (*Outcome, error) {
	l.progress.say("joining %s with %s", l.Name, l.Into)
	before, err := l.From.Tip(ctx, l.Into)
	if err != nil {
		return nil, err
	}
	if before == "" {
		return nil, sdk.Errorf(sdk.CodeNotFound, "there is no local branch %q to land on; see git_branch_list", l.Into)
	}
	source := prepare.Open(l.From.Session)
	c, err := openCheckout(ctx, l.From, source, before)
	if err != nil {
		return nil, err
	}
	// Programs that were stopped halfway may have left anything in it.
	defer func() { c.close(ctx, ctx.Err() == nil) }()

	if err := l.setUpForHooks(ctx, c, source, before); err != nil {
		return nil, err
	}
	after, err := l.join(ctx, c, before)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Before: before, After: after}
	if after == before {
		return outcome, nil
	}
	if err := l.check(ctx, c, source, outcome); err != nil {
		return nil, err
	}
	kept := prepare.KeepSubmoduleCommits(ctx, c.Repo, l.From.Repo, source.Repo)
	outcome.Notes = append(slices.Compact(outcome.Notes), kept...)
	return outcome, l.Advance(ctx, before, after)
}
