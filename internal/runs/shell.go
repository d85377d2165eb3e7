package runs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk/proc"
)

// lingerName is the file, in a run's folder, that has the exit code of a command which has left something running.
const lingerName = "lingers"

var errTimedOut = errors.New("the command has timed out")

// LingeringExitCode returns the exit code of a shell command that has ended while something that it started goes on.
// It is nil for any other run.
func (r *Record) LingeringExitCode() *int {
	text, _ := os.ReadFile(filepath.Join(r.folder, lingerName))
	line, isWhole := strings.CutSuffix(string(text), "\n")
	if code, err := strconv.Atoi(line); err == nil && isWhole && r.State == Running {
		return &code
	}
	return nil
}

// executeShell runs the command of a Shell run, and then what that has left running.
func (r *run) executeShell(outer context.Context, cmd proc.Cmd) (*proc.Result, error) {
	ctx, cancel := context.WithCancelCause(outer)
	var forwarder sync.WaitGroup
	defer forwarder.Wait()
	defer cancel(nil)
	cmd.LingerFile = filepath.Join(r.folder, lingerName)
	if cmd.Timeout > 0 {
		// The limit is the command's, and not that of a server which it has started.
		timer := time.AfterFunc(cmd.Timeout, func() {
			if !r.has(lingerName) {
				cancel(errTimedOut)
			}
		})
		defer timer.Stop()
		cmd.Timeout = 0
	}

	var input io.WriteCloser
	if r.Terminal {
		terminal, err := openTerminal(r.streams[Stdout])
		if err != nil {
			return nil, err
		}
		defer terminal.finish()
		cmd.Terminal, input = terminal.theirs, terminal
	} else if cmd.Stdin == nil && !r.TakesInput {
		// Given an empty pipe, programs such as ripgrep would search it and not the folder.
		null, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		defer func() { _ = null.Close() }()
		cmd.Stdin = null
	}
	child, err := proc.Start(ctx, r.session, cmd)
	if err != nil {
		return nil, err
	}
	if input == nil {
		input = child.Stdin
	}
	if r.TakesInput {
		forwarder.Go(func() { r.forwardInput(ctx, input) })
	}
	result, err := child.Wait()
	if result != nil && err != nil && errors.Is(context.Cause(ctx), errTimedOut) {
		result.TimedOut, err = true, nil
	}
	return result, err
}
