package runs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/sdk"
)

// Requests to a run are files in its folder, which it polls. A file reaches a
// run in any process, such as the old one of a plugin that was just replaced.
const (
	cancelName     = "cancel"
	inputName      = "input"
	endOfInputName = "end-of-input"
)

// CodeInputClosed is the error code for input to a run that takes no more.
const CodeInputClosed = "input_closed"

// stopWait is well over the time that a program gets to obey SIGTERM.
const stopWait = 10 * time.Second

var errCancelled = errors.New("the run was cancelled")

func (r *Record) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.folder, name))
	return err == nil
}

func (r *Record) appendTo(name, text string) error {
	file, err := os.OpenFile(filepath.Join(r.folder, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// Stop stops one of the caller's runs, and returns it when it has ended. One
// that had ended already is left as it is.
func (rn *Runner) Stop(ctx context.Context, s *sdk.Session, id string) (*Record, error) {
	r, err := rn.OpenOwn(s, id)
	if err != nil || r.State != Running {
		return r, err
	}
	if err := r.cancel(); err != nil {
		return nil, err
	}
	return r.Await(ctx, Wait{Limit: stopWait})
}

func (r *Record) cancel() error { return r.appendTo(cancelName, "") }

// watchForCancel stops the run when its cancel file appears.
func (r *run) watchForCancel(ctx context.Context) {
	for ticks := time.Tick(poll); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if r.has(cancelName) {
				r.stop(errCancelled)
			}
		}
	}
}

// Send queues text for the run's standard input. If last is set, the input then ends.
func (r *Record) Send(text string, last bool) error {
	switch {
	case r.State != Running:
		status := Status(r.State, r.Steps[0].ExitCode)
		return sdk.Errorf(CodeInputClosed, "run %s has ended (%s), so nothing was sent", r.ID, status)
	case !r.TakesInput:
		return sdk.Errorf(CodeInputClosed,
			"run %s takes no input; start it with background or wait_for, and without stdin", r.ID)
	case r.has(endOfInputName):
		return sdk.Errorf(CodeInputClosed, "the input of run %s was closed, so nothing was sent", r.ID)
	}
	if err := r.appendTo(inputName, text); err != nil || !last {
		return err
	}
	return r.appendTo(endOfInputName, "")
}

// forwardInput copies what Send queues to the program, until either ends or ctx does.
func (r *run) forwardInput(ctx context.Context, stdin io.WriteCloser) {
	defer func() { _ = stdin.Close() }()
	path := filepath.Join(r.folder, inputName)
	queue, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer func() { _ = queue.Close() }()
	for ticks := time.Tick(poll); ; {
		last := r.has(endOfInputName)
		if _, err := io.Copy(stdin, queue); err != nil || last {
			_ = r.appendTo(endOfInputName, "") // later senders learn that the program has closed its input
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
