// Package landing takes agents' commits to a target branch, and keeps the target
// passing its checks.
//
// Landings wait in a queue, and the first leads a batch: in a checkout of its own
// it joins all the waiting work with the target, checks the result once, and only
// then moves the target. If the checks fail, it halves the batch until it has found
// whose work breaks them. What is left over waits for the next batch.
//
// The checks:
//
//   - They get a temp folder, a loopback and processes of their own.
//   - Agents share a batch only if their settings and grants are the same.
//   - Files that have passed before are not checked again.
//   - Work fails if no test ran, though the target has some.
//   - Work whose setup fails is refused, unless setup fails on the target too.
//
// The commits:
//
//   - A merge adds a merge commit, and a squash one commit with the messages of all. A rebase makes each commit
//     again, and is refused if that would drop a change made in a merge.
//   - After a squash or a rebase, the agent's branch moves to what landed, unless it is pushed or has newer
//     commits.
//   - A submodule's new commit is copied to the main checkout's submodule, under refs/lds/landed/.
//
// A landing whose call is slow or cancelled goes on while the agent's host runs, and calling again waits for it. If
// an agent or a plugin is killed, the others go on, and calling again is safe.
package landing

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// The error codes of a landing, beside those of the sdk.
const (
	CodeConflict       = "merge_conflict"
	CodeChecksFailed   = "checks_failed"
	CodeNotFastForward = "not_fast_forward"
	CodeTargetMoved    = "target_moved"
	CodeUncommitted    = "uncommitted_changes"
)

// attempts is how often a landing starts again because the target has moved.
// Only a change from outside the queue can do that, such as a person's commit.
const attempts = 3

var errTargetMoved = errors.New("the target has moved")

// Enter puts the work in the queue. work needs its Worktree, SHA, Branch, Into
// and Strategy. The caller must Leave the ticket.
func Enter(ctx context.Context, w *workspace.Workspace, work queue.Entry) (*queue.Ticket, error) {
	s := w.Session
	work.Owner, work.Since, work.Review = s.Owner, time.Now(), workspace.Config.Get(s.Settings).Review
	work.Identity = slices.DeleteFunc(os.Environ(), func(entry string) bool { return !git.NamesCommitter(entry) })
	work.Terms = terms(s)
	return queue.Open(s.StateDir, w.CommonDir).Join(ctx, work)
}

// terms returns a text that two agents share only if checks are the same to
// both: they have one project folder, the same settings, and the same grants.
func terms(s *sdk.Session) string {
	home, _ := roots.FindCheckout(s.Root)
	project, _ := filepath.Rel(home.Path, s.Root)
	return store.Key(strings.Join(append([]string{project, s.Fingerprint()}, grantsToCode(s)...), "\x00"))
}

// Await returns what came of the ticket's turn, and leads batches until then.
// Work that was turned back gives an error.
func Await(ctx context.Context, s *sdk.Session, ticket *queue.Ticket) (*queue.Outcome, error) {
	lead := func(done func(error)) {
		// A batch goes on for the others after the leader's own work has its outcome.
		sdk.Background(ctx, func(ctx context.Context) {
			err := error(sdk.Errorf(sdk.CodeInternal, "the landing stopped unexpectedly; see lds's log"))
			defer func() { done(err) }()
			err = runBatch(ctx, s, ticket.Place)
		})
	}
	for range attempts {
		outcome, err := ticket.Await(ctx, lead)
		switch {
		case errors.Is(err, errTargetMoved):
		case err != nil:
			return nil, err
		case outcome.Failure != nil:
			return nil, errorOf(outcome.Failure)
		default:
			return outcome, nil
		}
	}
	return nil, sdk.Errorf(CodeTargetMoved,
		"nothing landed: %s moved while the checks ran, %d times in a row; call again", ticket.Into, attempts)
}

// grantsToCode returns what a person has granted to the agent that its confined code can use.
func grantsToCode(s *sdk.Session) (grants []string) {
	for _, kind := range []string{requests.Host, requests.Read, requests.Write, requests.Env} {
		for _, subject := range slices.Sorted(slices.Values(requests.Granted(s, kind))) {
			grants = append(grants, kind+" "+subject)
		}
	}
	return grants
}
