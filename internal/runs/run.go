package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// maxJudged is the most output that Job.RanNoTests is given. More than that comes from tests that ran.
const maxJudged = 4 << 20

var errOwnerEnded = errors.New("the run's agent has gone")

// A run is one in progress in this process.
type run struct {
	Record
	session *sdk.Session
	plan    Plan
	lock    *flock.Flock
	journal *os.File
	streams [2]*spool

	// stop ends stopped, whose cause says why.
	stopped context.Context
	stop    context.CancelCauseFunc
	// done is closed when the Record and failure are final.
	done chan struct{}
	// failure is why the program of the only job could not start.
	failure error
}

// begin makes the run's folder in home, and its first record.
func begin(ctx context.Context, s *sdk.Session, home string, plan Plan) (_ *run, err error) {
	// The run has a session of its own, since it gains the recorder's wrapper.
	r := &run{session: new(*s), plan: plan, done: make(chan struct{}), Record: Record{
		Version:    formatVersion,
		Owner:      s.Owner,
		Root:       s.Root,
		Kind:       plan.Kind,
		Dir:        plan.Dir,
		Notes:      plan.Notes,
		URL:        plan.URL,
		State:      Running,
		TakesInput: plan.Kind == Shell && (plan.InBackground() || plan.Terminal) && plan.Jobs[0].Cmd.Stdin == nil,
		Terminal:   plan.Terminal,
	}}
	secrets.Adopt(s)
	r.stopped, r.stop = context.WithCancelCause(context.Background())
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	for err = os.ErrExist; errors.Is(err, os.ErrExist); err = os.Mkdir(r.folder, 0o700) {
		r.Started = time.Now()
		r.ID = newID(r.Started)
		r.folder = filepath.Join(home, r.ID)
	}
	if err != nil {
		return nil, err
	}
	for _, job := range plan.Jobs {
		job.State = Pending
		r.Steps = append(r.Steps, job.Step)
	}
	r.Steps[0].State = Running
	r.streams = [2]*spool{{base: r.base(Stdout), root: s.Root}, {base: r.base(Stderr), root: s.Root}}

	r.lock = flock.New(filepath.Join(r.folder, journalName))
	// A probe by live holds the new file for a moment at most.
	if _, err := r.lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	r.journal, err = os.OpenFile(r.lock.Path(), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		err = r.save()
	}
	if err == nil {
		err = markGoing(r.folder)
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
		_, err = r.journal.Write(append(secrets.Of(r.Root, nil).JSON(line), '\n'))
	}
	return err
}

func (r *run) close() {
	_ = os.Remove(goingMark(r.folder))
	_ = r.journal.Close()
	_ = r.lock.Close()
}

// perform runs the jobs as one undo step, and records their end. life ends when the plugin must exit.
func (r *run) perform(life context.Context) {
	ctx, cancel := context.WithCancel(life)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	context.AfterFunc(r.stopped, cancel)
	watcher.Go(func() { r.watchForCancel(ctx) })

	enclosed, finish := r.enclose(ctx)
	r.session.Wrapper = enclosed.Wrapper
	state := r.performJobs(ctx)
	if r.plan.Cleanup != nil {
		r.plan.Cleanup()
	}
	r.Changes = finish()
	r.end(state)
	if r.TakesInput {
		_ = os.Remove(filepath.Join(r.folder, inputName)) // it may hold a password
	}
	if err := errors.Join(r.streams[Stdout].close(), r.streams[Stderr].close()); err != nil {
		r.Notes = append(r.Notes, "Some output is lost: "+err.Error())
	}
	if err := r.save(); err != nil {
		sdk.Logger(ctx).Error("cannot record the end of a run", "id", r.ID, "error", err)
	}
}

// performJobs returns the state that the run ends in.
func (r *run) performJobs(ctx context.Context) State {
	state := Finished
	for i, job := range r.plan.Jobs {
		step := &r.Steps[i]
		if i > 0 {
			step.State, step.From = Running, Position{r.streams[Stdout].size, r.streams[Stderr].size}
			_ = r.save() // the last line repeats all that this one says
		}
		began := time.Now()
		result, err := r.execute(ctx, job)
		r.streams[Stdout].flush()
		r.streams[Stderr].flush()
		step.Duration = time.Since(began)
		if err != nil && ctx.Err() != nil {
			if errors.Is(context.Cause(r.stopped), errCancelled) {
				return Cancelled
			}
			return Interrupted
		}
		step.State, step.ExitCode = Finished, -1
		if result != nil {
			step.Signal = result.Signal
		}
		switch {
		case err != nil:
			r.streams[Stderr].remark(err.Error())
			if len(r.Steps) == 1 {
				r.failure = err
			}
		case result.TimedOut:
			step.State, state = TimedOut, TimedOut
			if r.Kind != Command { // whose result has the streams as they were
				r.streams[Stderr].remark(fmt.Sprintf("%s timed out after %gs", r.subject(job), job.Cmd.Timeout.Seconds()))
			}
		case result.Signal != "" && r.Kind == Shell:
			step.ExitCode = 128 + int(unix.SignalNum(result.Signal)) // as bash reports it
		default:
			step.ExitCode = result.ExitCode
			step.NoTests = r.ranNoTests(job, step.From)
		}
	}
	return state
}

func (r *run) ranNoTests(job Job, from Position) bool {
	if job.RanNoTests == nil {
		return false
	}
	shown := View{Limit: maxJudged, Clean: true}.Show(r.Outputs().Since(from))
	return !shown.Truncated() && job.RanNoTests(JoinLines(shown.Stdout, shown.Stderr))
}

// execute is the one place that starts a job's program.
func (r *run) execute(ctx context.Context, job Job) (*proc.Result, error) {
	if _, err := os.Stat(job.Cmd.Dir); err != nil {
		return nil, sdk.Errorf(sdk.CodeNotFound, "%s cannot run in %s, which does not exist", r.subject(job), job.Cmd.Dir)
	}
	if program := job.Cmd.Argv[0]; strings.Contains(program, "/") && !filepath.IsAbs(program) {
		if _, err := os.Stat(filepath.Join(job.Cmd.Dir, program)); err != nil {
			return nil, sdk.Errorf(
				sdk.CodeNotFound,
				"%s runs %s, which does not exist in %s; install the project's dependencies there, as its setup command does",
				r.subject(job), program, job.Cmd.Dir,
			)
		}
	}
	cmd := job.Cmd
	cmd.Name = job.Name
	if !r.session.Isolated {
		cmd.Env = unconfinedEnviron(r.session, cmd)
	}
	cmd.Stdout, cmd.Stderr, cmd.MaxOutput = r.streams[Stdout], r.streams[Stderr], 1 // results are read from the log
	if r.Kind != Shell {
		return proc.Run(ctx, r.session, cmd)
	}
	return r.executeShell(ctx, cmd)
}

// subject names a job in a message.
func (r *run) subject(job Job) string {
	switch r.Kind {
	case Shell, Command:
		return "the command"
	case Recipe:
		return "recipe '" + job.Name + "'"
	}
	return "target '" + job.Name + "'"
}
