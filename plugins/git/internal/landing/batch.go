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

// A batch is one turn of the leading landing. All that it runs, runs as the leader's agent.
type batch struct {
	// root is the checkout of the leader's session, which outlasts any worktree that lands.
	root     *workspace.Workspace
	source   prepare.Source
	leader   queue.Place
	queue    queue.Queue
	checkout *checkout
	passes   passes

	// target is the commit that the target branch is at, and checks are its checks.
	target string
	checks sdk.Checks
	// setupFails is known once the target's own setup has been tried.
	setupFails *bool

	// members are all the landings that the batch has taken from the queue.
	members []*member
}

// A member is a landing in a batch.
type member struct {
	queue.Place
	status queue.Status
	// told says that its agent has been given its outcome.
	told bool

	// commit has its work, joined with the target and with the members before it.
	commit string
	// paths are those that its work changes, and checks are those of commit.
	paths  []string
	checks sdk.Checks
}

// runBatch gives at least one landing its outcome, or else returns an error, which is the leader's.
func runBatch(ctx context.Context, s *sdk.Session, leader queue.Place) (err error) {
	root, err := workspace.Read(s, "")
	if err != nil {
		return err
	}
	b := &batch{
		root: root, source: prepare.Open(s), leader: leader,
		queue: queue.Open(s.StateDir, root.CommonDir), passes: openPasses(root),
	}
	if b.target, err = root.Tip(ctx, leader.Into); err != nil {
		return err
	}
	if b.target == "" {
		return sdk.Errorf(sdk.CodeNotFound, "there is no local branch %q to land on; see git_branch_list", leader.Into)
	}
	if b.checkout, err = openCheckout(ctx, root, b.source, b.target); err != nil {
		return err
	}
	err = b.run(ctx)
	// Programs that were stopped halfway may have left anything in it.
	b.checkout.close(ctx, ctx.Err() == nil)
	for _, m := range b.members {
		if m.status.Outcome == nil {
			m.status = queue.Status{State: queue.Waiting}
		}
	}
	return errors.Join(err, b.publish())
}

func (b *batch) run(ctx context.Context) (err error) {
	if b.checks, err = sdk.FindChecks(ctx, b.root.Session, b.checkout.Path); err != nil {
		return nothingLanded(err)
	}
	if err := b.setUpForHooks(ctx); err != nil {
		return err
	}
	chain, err := b.joinWaiting(ctx)
	if err != nil || len(chain) == 0 {
		return err
	}

	// The first good members pass together, and the first bad ones do not.
	good, bad := 0, len(chain)+1
	var failure *failedCheck
	for tried := len(chain); bad-good > 1; tried = (good + bad) / 2 {
		found, err := b.check(ctx, chain[tried-1].commit, chain[tried-1].checks, chain[good:tried])
		if err != nil {
			return err
		}
		if found.failure != nil {
			bad, failure = tried, found.failure
			continue
		}
		if landed, err := b.land(ctx, chain[good:tried], found); !landed {
			return err
		}
		good = tried
	}
	if failure == nil {
		return nil
	}
	if good > 0 {
		chain[good].turnBack(failure.blame(chain[good].Entry))
		return nil
	}
	return b.judgeFirst(ctx, chain, failure)
}

// judgeFirst decides whether the first of the chain, which has failed, is to blame. If
// the target fails by itself, nobody is, and each of the others is tried alone, as it may be the fix.
func (b *batch) judgeFirst(ctx context.Context, chain []*member, failure *failedCheck) error {
	var alone verdict
	if b.checks.Fault == "" {
		var err error
		if alone, err = b.check(ctx, b.target, b.checks, chain[:1]); err != nil {
			return err
		}
	}
	if alone.failure == nil {
		chain[0].turnBack(failure.blame(chain[0].Entry))
		return nil
	}
	failures := map[*member]*failedCheck{chain[0]: failure}
	for _, m := range chain[1:] {
		if err := b.checkout.ResetClean(ctx, b.target); err != nil {
			return err
		}
		if joined, err := b.join(ctx, m, b.target); err != nil {
			return err
		} else if !joined {
			continue
		}
		found, err := b.check(ctx, m.commit, m.checks, []*member{m})
		if err != nil {
			return err
		}
		if found.failure == nil {
			_, err := b.land(ctx, []*member{m}, found)
			return err // the next batch tries the others on the fix
		}
		failures[m] = found.failure
	}
	for m, failure := range failures {
		m.turnBack(failure.excuse(m.Entry, alone.failure))
	}
	return nil
}

// newcomers takes from the queue the landings that can share the leader's checks, and that the batch lacks.
func (b *batch) newcomers() (added []*member) {
	for _, place := range b.queue.Waiting() {
		known := slices.ContainsFunc(b.members, func(m *member) bool { return m.ID() == place.ID() })
		if !known && place.Into == b.leader.Into && place.Terms == b.leader.Terms && place.Version == b.leader.Version {
			added = append(added, &member{Place: place, status: queue.Status{State: queue.Waiting}})
		}
	}
	b.members = append(b.members, added...)
	return added
}

// publish writes the status of each member for its agent.
func (b *batch) publish() error {
	var faults []error
	for _, m := range b.members {
		if !m.told {
			faults = append(faults, m.SetStatus(m.status))
			m.told = m.status.Outcome != nil
		}
	}
	return errors.Join(faults...)
}

func (m *member) turnBack(err error) {
	m.status.State, m.status.Outcome = queue.TurnedBack, &queue.Outcome{Failure: failureOf(err)}
}
