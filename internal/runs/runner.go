package runs

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// CodeTooMany is the error code for a background run beyond the limit.
const CodeTooMany = "too_many_runs"

// maxBackground is the most background runs that one agent can start in one plugin.
const maxBackground = 16

// A Plan is a run to be made: its jobs go one after another, whatever their outcome.
type Plan struct {
	Kind Kind
	// Dir is the folder that reports name.
	Dir string
	// Checkout is a folder of the checkout whose changes are recorded. It defaults to Dir.
	Checkout string
	// Notes go into every report of the run.
	Notes []string
	Jobs  []Job

	// Background returns the run as soon as it has begun.
	Background bool
	// WaitFor starts it in the background, and returns it when its output
	// matches, when it ends, or after [CallWait].
	WaitFor *regexp.Regexp
	// MoveAfter, if set, is how long a run in the foreground is waited for.
	// Then it goes on in the background.
	MoveAfter time.Duration

	// Terminal gives a Shell run a terminal, into which [Record.Send] types.
	Terminal bool

	// Unrecorded makes no undo step, for a checkout that is thrown away afterwards.
	Unrecorded bool
	// Index is the absolute path of the index that git has given a Hook.
	Index string

	// URL goes into the Record.
	URL string
	// Cleanup, if set, is called once: when the jobs have ended, or could not begin.
	Cleanup func()
}

// InBackground reports whether the run is meant to outlast its call.
func (p Plan) InBackground() bool { return p.Background || p.WaitFor != nil }

func (p Plan) wait(s *sdk.Session) Wait {
	switch {
	case p.WaitFor != nil:
		return Wait{Limit: CallWait(s), Pattern: p.WaitFor}
	case p.MoveAfter > 0:
		return Wait{Limit: p.MoveAfter, ForCommand: true}
	}
	return Wait{Limit: math.MaxInt64, ForCommand: true}
}

// A Job is a Step, and the process behind it.
type Job struct {
	Step
	// Cmd needs Argv and Dir. In a Shell run, a zero Timeout is no limit, and a nil
	// Stdin in the background stays open for [Record.Send].
	Cmd proc.Cmd
	// RanNoTests, if set, reads the cleaned output of a test command that has ended by itself.
	RanNoTests func(output string) bool
}

// ShellPlan returns the Plan that runs a command in bash. It sets cmd's Argv.
func ShellPlan(command string, cmd proc.Cmd) Plan {
	cmd.Argv = []string{"bash", "-c", "--", command}
	step := Step{Name: "shell", Dir: cmd.Dir, Command: []string{clip.Line(secrets.Redact(command), 1000)}}
	return Plan{Kind: Shell, Dir: cmd.Dir, Jobs: []Job{{Step: step, Cmd: cmd}}}
}

// A Runner makes runs for one plugin, and finds those of any. It is safe for concurrent use.
type Runner struct {
	// LogsTool and StopTool are the plugin's tools that messages point to.
	LogsTool, StopTool string

	started atomic.Int64
	mu      sync.Mutex
	// active has the runs in progress, and says of each whether it is in the background.
	active map[*run]bool
}

// Run makes a run, as one undo step, and returns it when the plan says. The end
// of ctx before then stops the run. If the program of its only job could not
// start, and the call has waited to see that, the cause is the error.
func (rn *Runner) Run(ctx context.Context, s *sdk.Session, plan Plan) (*Record, error) {
	record, err := rn.run(ctx, s, plan)
	if record != nil && err == nil {
		sdk.NoteRun(ctx, record.note())
	}
	return record, err
}

func (rn *Runner) run(ctx context.Context, s *sdk.Session, plan Plan) (*Record, error) {
	r, err := rn.admit(ctx, s, plan)
	if err != nil {
		if plan.Cleanup != nil {
			plan.Cleanup()
		}
		return nil, err
	}
	begun := r.Record
	begun.Steps, begun.Notes = slices.Clone(r.Steps), slices.Clone(r.Notes)
	sdk.Background(ctx, func(ctx context.Context) {
		defer close(r.done)
		defer r.close()
		defer rn.forget(r)
		r.perform(ctx)
		if inBackground := rn.forget(r); inBackground {
			r.logEnd()
		}
		rn.tidy(ctx, r)
	})
	if plan.Background && plan.WaitFor == nil {
		return &begun, nil
	}

	matched, err := begun.await(ctx, plan.wait(s), r.done)
	if err != nil {
		r.stop(errCancelled)
		<-r.done
		return &r.Record, nil
	}
	if isClosed(r.done) {
		r.Matched = matched
		return &r.Record, r.failure
	}
	rn.moveToBackground(r)
	begun.Duration, begun.Matched = time.Since(begun.Started), matched
	// The journal knows which step has been reached. Without it, the caller still needs the id.
	if now, err := read(r.folder); err == nil {
		now.Matched = matched
		return now, nil
	}
	return &begun, nil
}

// admit begins a run, unless its owner has too many in the background.
func (rn *Runner) admit(ctx context.Context, s *sdk.Session, plan Plan) (*run, error) {
	rn.mu.Lock()
	defer rn.mu.Unlock()
	count := 0
	for other, background := range rn.active {
		if background && other.session.Owner == s.Owner {
			count++
		}
	}
	if plan.InBackground() && count >= maxBackground {
		return nil, sdk.Errorf(
			CodeTooMany,
			"%d runs are in the background already; wait for one with %s, or stop one with %s",
			count, rn.LogsTool, rn.StopTool,
		)
	}
	r, err := begin(ctx, s, home(s.StateDir), plan)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the run's log: %w", err)
	}
	if rn.active == nil {
		rn.active = map[*run]bool{}
	}
	rn.active[r] = plan.InBackground()
	return r, nil
}

func (rn *Runner) moveToBackground(r *run) {
	rn.mu.Lock()
	defer rn.mu.Unlock()
	if _, going := rn.active[r]; going {
		rn.active[r] = true
	}
}

func (rn *Runner) forget(r *run) (inBackground bool) {
	rn.mu.Lock()
	defer rn.mu.Unlock()
	inBackground = rn.active[r]
	delete(rn.active, r)
	return inBackground
}

// EndOwner stops the runs of an agent that has gone, and waits for them. It is a Plugin.OwnerEnded.
func (rn *Runner) EndOwner(ctx context.Context, owner string) {
	var stopped []*run
	rn.mu.Lock()
	for r := range rn.active {
		if r.session.Owner == owner {
			r.stop(errOwnerEnded)
			stopped = append(stopped, r)
		}
	}
	rn.mu.Unlock()
	for _, r := range stopped {
		select {
		case <-r.done:
		case <-ctx.Done():
		}
	}
}

// Hints returns sentences for a result that shows r: that a wait found no
// match, and how to follow a run that is still going.
func (rn *Runner) Hints(r *Record) (hints []string) {
	if r.Matched != nil && !*r.Matched {
		hints = append(hints, "The output did not match wait_for.")
	}
	if r.LingeringExitCode() != nil {
		hints = append(hints, fmt.Sprintf("The command has ended. What it started goes on in the background: "+
			"use %s or %s with task_id=%s", rn.LogsTool, rn.StopTool, r.ID))
	} else if r.State == Running {
		hints = append(hints, fmt.Sprintf("Still running: use %s or %s with task_id=%s", rn.LogsTool, rn.StopTool, r.ID))
	}
	return hints
}
