package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// CodeTooMany is the error code for a background run beyond the limit.
const CodeTooMany = "too_many_runs"

const (
	maxBackground = 16
	// poll is how often a run looks for a request to cancel, and a waiter for its end.
	poll = 50 * time.Millisecond
)

var errCancelled = errors.New("cancelled by recipe_cancel")

// A Plan is a run to be made: its jobs go one after another, whatever their outcome.
type Plan struct {
	Kind Kind
	Dir  string
	// Notes go into every report of the run.
	Notes      []string
	Jobs       []Job
	Background bool
}

// A Job is a Step, and the process behind it.
type Job struct {
	Step
	// Cmd needs Argv, Dir and Timeout.
	Cmd proc.Cmd
}

// A Runner makes runs. The zero value is ready, and safe for concurrent use.
type Runner struct {
	started, background atomic.Int64
}

// Run returns when the run has ended or, for one in the background, begun.
// A foreground run of one job whose program cannot start is an error.
func (rn *Runner) Run(ctx context.Context, s *sdk.Session, plan Plan) (*Record, error) {
	if plan.Background && rn.background.Add(1) > maxBackground {
		rn.background.Add(-1)
		return nil, sdk.Errorf(
			CodeTooMany,
			"%d runs are in the background already; wait for one with recipe_logs, or stop one with recipe_cancel",
			maxBackground,
		)
	}
	r, err := begin(ctx, s, plan)
	if err != nil {
		if plan.Background {
			rn.background.Add(-1)
		}
		return nil, fmt.Errorf("cannot keep the run's log: %w", err)
	}
	if !plan.Background {
		err := r.perform(ctx, Cancelled)
		rn.tidy(ctx, r)
		return &r.Record, err
	}
	begun := r.Record
	begun.Steps, begun.Notes = slices.Clone(r.Steps), slices.Clone(r.Notes)
	sdk.Background(ctx, func(ctx context.Context) {
		defer rn.background.Add(-1)
		_ = r.perform(ctx, Interrupted) // the log has the cause
		rn.tidy(ctx, r)
	})
	return &begun, nil
}

// A run is one in progress in this process.
type run struct {
	Record
	session *sdk.Session
	jobs    []Job
	lock    *flock.Flock
	journal *os.File
	streams [2]*spool
}

func begin(ctx context.Context, s *sdk.Session, plan Plan) (_ *run, err error) {
	r := &run{session: s, jobs: plan.Jobs, Record: Record{
		Version: formatVersion,
		Owner:   s.Owner,
		Root:    s.Root,
		Kind:    plan.Kind,
		Dir:     plan.Dir,
		Notes:   plan.Notes,
		State:   Running,
	}}
	if err := os.MkdirAll(home(s), 0o700); err != nil {
		return nil, err
	}
	for err = os.ErrExist; errors.Is(err, os.ErrExist); err = os.Mkdir(r.folder, 0o700) {
		r.Started = time.Now()
		r.ID = newID(r.Started)
		r.folder = filepath.Join(home(s), r.ID)
	}
	if err != nil {
		return nil, err
	}
	for _, job := range plan.Jobs {
		job.State = Pending
		r.Steps = append(r.Steps, job.Step)
	}
	r.Steps[0].State = Running
	r.streams = [2]*spool{{base: r.base(Stdout)}, {base: r.base(Stderr)}}

	r.lock = flock.New(filepath.Join(r.folder, journalName))
	// A probe by live holds the new file for a moment at most.
	if _, err := r.lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	if r.journal, err = os.OpenFile(r.lock.Path(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		err = r.save()
	}
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *run) save() error {
	r.Duration = time.Since(r.Started)
	line, err := json.Marshal(r.Record)
	if err == nil {
		_, err = r.journal.Write(append(line, '\n'))
	}
	return err
}

func (r *run) close() {
	_ = r.journal.Close()
	_ = r.lock.Close()
}

// perform runs the jobs. cutShort is the run's state if ctx ends first.
func (r *run) perform(ctx context.Context, cutShort State) (failure error) {
	defer r.close()
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() { r.watch(ctx, stop) })

	state := Finished
	for i, job := range r.jobs {
		step := &r.Steps[i]
		if i > 0 {
			step.State, step.From = Running, [2]int64{r.streams[Stdout].size, r.streams[Stderr].size}
			_ = r.save() // the last line repeats all that this one says
		}
		began := time.Now()
		result, err := r.execute(ctx, job)
		step.Duration = time.Since(began)
		if err != nil && ctx.Err() != nil {
			if state = cutShort; errors.Is(context.Cause(ctx), errCancelled) {
				state = Cancelled
			}
			break
		}
		step.State, step.ExitCode = Finished, -1
		switch {
		case err != nil:
			r.streams[Stderr].remark(err.Error())
			if len(r.jobs) == 1 {
				failure = err
			}
		case result.TimedOut:
			step.State, state = TimedOut, TimedOut
			r.streams[Stderr].remark(
				fmt.Sprintf("%s '%s' timed out after %gs", r.Kind.noun(), job.Name, job.Cmd.Timeout.Seconds()),
			)
		default:
			step.ExitCode = result.ExitCode
		}
	}

	r.end(state)
	if err := errors.Join(r.streams[Stdout].close(), r.streams[Stderr].close()); err != nil {
		r.Notes = append(r.Notes, "Some output is lost: "+err.Error())
	}
	if err := r.save(); err != nil {
		sdk.Logger(ctx).Error("cannot record the end of a run", "id", r.ID, "error", err)
	}
	return failure
}

// execute is the one place that starts a recipe, a test or a linter.
func (r *run) execute(ctx context.Context, job Job) (*proc.Result, error) {
	if _, err := os.Stat(job.Cmd.Dir); err != nil {
		return nil, sdk.Errorf(
			sdk.CodeNotFound,
			"%s '%s' cannot run in %s, which does not exist",
			r.Kind.noun(),
			job.Name,
			job.Cmd.Dir,
		)
	}
	cmd := job.Cmd
	cmd.Name = job.Name
	cmd.Stdout, cmd.Stderr, cmd.MaxOutput = r.streams[Stdout], r.streams[Stderr], 1 // results are read from the log
	return proc.Run(ctx, r.session, cmd)
}

func (k Kind) noun() string {
	if k == Recipe {
		return "recipe"
	}
	return "target"
}

// watch stops the run when its cancel file appears. A file reaches a run in
// any process, such as the old one of a plugin that was just replaced.
func (r *run) watch(ctx context.Context, stop context.CancelCauseFunc) {
	for ticks := time.Tick(poll); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if _, err := os.Stat(filepath.Join(r.folder, cancelName)); err == nil {
				stop(errCancelled)
			}
		}
	}
}

// Cancel asks the run to stop. Use [Record.Await] for its end.
func (r *Record) Cancel() error { return os.WriteFile(filepath.Join(r.folder, cancelName), nil, 0o600) }

// Await returns the run as it is when it has ended, or after limit.
func (r *Record) Await(ctx context.Context, limit time.Duration) (*Record, error) {
	if r.State != Running || limit <= 0 {
		return r, nil
	}
	for began, ticks := time.Now(), time.Tick(poll); live(r.folder) && time.Since(began) < limit; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticks:
		}
	}
	return read(r.folder)
}
