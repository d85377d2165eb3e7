package landing

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	// quickCheck is how long a check may take before those who watch the queue are given its run's id.
	quickCheck = 200 * time.Millisecond
	// setupOutput bounds, in bytes, what a note has of a setup that failed.
	setupOutput = 2 << 10
)

// A verdict is what the checks say of one commit. It has passed unless there is a failure.
type verdict struct {
	Checks     []queue.Check `json:"checks"`
	Notes      []string      `json:"notes,omitempty"`
	SetupFails bool          `json:"setup_fails,omitempty"`
	// NoTests has a failure for each test command that found no test, in case the target's finds some.
	NoTests map[string]failedCheck `json:"no_tests,omitempty"`

	failure *failedCheck
}

// check judges a commit as a fresh clone of it would be judged. watchers are the members that wait for the verdict.
func (b *batch) check(ctx context.Context, commit string, checks sdk.Checks, watchers []*member) (verdict, error) {
	found, err := b.runChecks(ctx, commit, checks, watchers)
	if err != nil || found.failure != nil || len(found.NoTests) == 0 || commit == b.target ||
		checks.Definition != b.checks.Definition {
		return found, err
	}
	// A project may have no tests yet. But work must not pass by taking them all away.
	before, err := b.runChecks(ctx, b.target, b.checks, nil)
	for _, command := range slices.Sorted(maps.Keys(found.NoTests)) {
		if _, hadNone := before.NoTests[command]; !hadNone {
			found.failure = new(found.NoTests[command])
			found.failure.Notes = []string{"No test ran, though " + b.leader.Into + " has tests there. That is not a pass."}
		}
	}
	return found, err
}

// runChecks runs the checks of a commit, unless its files have passed them before.
func (b *batch) runChecks(ctx context.Context, commit string, checks sdk.Checks, watchers []*member) (verdict, error) {
	if len(checks.Names) == 0 {
		return verdict{Notes: []string{"No checks ran: " + checks.Note}}, nil
	}
	key, err := b.keyOf(ctx, commit, checks)
	if err != nil {
		return verdict{}, err
	}
	if earlier, ok := b.passes.find(key); ok {
		earlier.Notes = append(earlier.Notes, "These files had passed the checks before, so those did not run again.")
		return earlier, nil
	}

	t := &trial{batch: b, watchers: watchers, verdict: verdict{NoTests: map[string]failedCheck{}}}
	for _, name := range slices.Concat([]string{checks.Setup}, checks.Names) {
		if name != "" {
			t.shown = append(t.shown, queue.Check{Name: name, State: queue.Pending})
		}
	}
	if err := t.prepare(ctx, commit, checks.Setup); err != nil {
		return verdict{}, err
	}
	for _, name := range checks.Names {
		if t.failure != nil {
			break
		}
		run, err := t.run(ctx, name)
		if err != nil {
			return verdict{}, err
		}
		for _, command := range run.NoTests {
			t.NoTests[name+" "+command] = failedCheck{Tool: name, Summary: run.Summary, TaskID: run.ID, Output: run.Output}
		}
		if run.Passed {
			t.Checks = append(t.Checks, t.shown[t.indexOf(name)])
		} else {
			t.fail(name, run)
		}
	}
	if t.failure == nil {
		b.passes.add(ctx, key, t.verdict)
	}
	return t.verdict, nil
}

// keyOf returns a text that is the same only where a verdict must be.
func (b *batch) keyOf(ctx context.Context, commit string, checks sdk.Checks) (string, error) {
	tree, err := b.root.TreeOf(ctx, commit)
	return fmt.Sprintf("%s %s %q %q", tree, b.leader.Terms, b.checkout.contents, checks.Definition), err
}

// A trial is the checking of one commit.
type trial struct {
	verdict
	batch    *batch
	watchers []*member
	// shown is each check's state, for those who watch the queue.
	shown []queue.Check
}

// prepare brings the checkout to the commit, and runs its setup, if it has one.
func (t *trial) prepare(ctx context.Context, commit, setup string) (err error) {
	b := t.batch
	for {
		if t.Notes, err = b.renewCheckout(ctx, commit); err != nil || setup == "" {
			return err
		}
		run, err := t.run(ctx, setup)
		if err != nil {
			return err
		}
		if t.SetupFails = !run.Passed; commit == b.target {
			b.setupFails = new(t.SetupFails)
		}
		switch {
		case run.Passed:
		case b.setupFails == nil:
			if err := t.tryTargetsSetup(ctx); err != nil {
				return err
			}
			if *b.setupFails {
				continue // the checkout must be brought back to the commit
			}
			fallthrough
		case !*b.setupFails:
			t.fail(setup, run)
			return nil
		default:
			// As when it needs the network. The checks may pass with what is installed already.
			t.Notes = append(t.Notes, fmt.Sprintf("%s failed before the checks, as it does on %s: %s\n%s",
				setup, b.leader.Into, run.Summary, clip.String(run.Output, setupOutput)))
		}
		// It may have changed a tracked file, such as a lock file.
		return b.checkout.ResetClean(ctx, commit)
	}
}

// tryTargetsSetup finds whether setup fails without anyone's work.
func (t *trial) tryTargetsSetup(ctx context.Context) error {
	b := t.batch
	b.setupFails = new(false)
	if b.checks.Setup == "" {
		return nil
	}
	key, err := b.keyOf(ctx, b.target, b.checks)
	if earlier, ok := b.passes.find(key); ok || err != nil {
		*b.setupFails = earlier.SetupFails
		return err
	}
	if _, err := b.renewCheckout(ctx, b.target); err != nil {
		return err
	}
	run, err := b.runCheck(ctx, b.checks.Setup, func(sdk.CheckRun) {})
	*b.setupFails = !run.Passed
	return err
}

func (t *trial) indexOf(name string) int {
	return slices.IndexFunc(t.shown, func(c queue.Check) bool { return c.Name == name })
}

// run runs one check to its end, and keeps the watchers informed.
func (t *trial) run(ctx context.Context, name string) (sdk.CheckRun, error) {
	show := func(run sdk.CheckRun) {
		check := queue.Check{Name: name, State: queue.Failed, RunID: run.ID, Summary: run.Summary}
		if run.Running {
			check.State, check.Summary = queue.Running, ""
		} else if run.Passed {
			check.State = queue.Passed
		}
		t.shown[t.indexOf(name)] = check
		for _, m := range t.watchers {
			m.status.Checks = t.shown
		}
	}
	run, err := t.batch.runCheck(ctx, name, show)
	if err == nil {
		show(run)
		t.Notes = append(t.Notes, run.Notes...)
	}
	return run, err
}

func (t *trial) fail(name string, run sdk.CheckRun) {
	notes := slices.Concat(t.Notes, t.batch.source.Lacking(t.batch.checkout.Repo))
	t.failure = &failedCheck{Tool: name, Summary: run.Summary, TaskID: run.ID, Output: run.Output, Notes: notes}
}

// runCheck runs a check in the checkout to its end. If that takes a while, it calls
// going, and then tells the members how they stand, so that none with an outcome waits for it.
func (b *batch) runCheck(ctx context.Context, name string, going func(sdk.CheckRun)) (sdk.CheckRun, error) {
	s := b.root.Session
	run, err := sdk.StartCheck(ctx, s, sdk.CheckPlan{Dir: b.checkout.Path, Name: name, Apart: true, Wait: quickCheck})
	if err == nil && run.Running {
		going(run)
		_ = b.publish() // the end of the batch tries again, and reports a failure
		run, err = sdk.AwaitCheck(ctx, s, run.ID)
	}
	if err != nil {
		return run, fmt.Errorf("nothing landed: %s: %w", name, err)
	}
	return run, nil
}

// renewCheckout makes the checkout what a fresh clone of the commit would be, and returns notes on what it lacks.
func (b *batch) renewCheckout(ctx context.Context, commit string) ([]string, error) {
	notes, err := b.checkout.renew(ctx, commit)
	if err != nil {
		return nil, err
	}
	sources := append(b.worktreesOf(b.members), b.source.Repo)
	slices.Reverse(sources)
	return append(notes, prepare.Submodules(ctx, b.checkout.Repo, sources...)...), nil
}

// setUpForHooks runs setup in a new checkout before any commit is made there,
// since a hook may need what that installs.
func (b *batch) setUpForHooks(ctx context.Context) error {
	if !b.checkout.fresh || b.checks.Setup == "" {
		return nil
	}
	if hooked, err := b.checkout.HasCommitHooks(ctx); err != nil || !hooked {
		return err
	}
	t := &trial{batch: b, shown: []queue.Check{{Name: b.checks.Setup}}}
	return t.prepare(ctx, b.target, b.checks.Setup)
}
