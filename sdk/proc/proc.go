// Package proc runs programs for a plugin: by argv and never through a shell,
// with bounded time and output, and in a process group that ends as a whole.
//
// Use [Run] for a program that does a job and exits, and [Start] for one that
// stays, such as a server.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	// grace is how long a program has to obey SIGTERM, and how long its
	// output is still read after it has exited.
	grace = time.Second
	// heartbeat is the time between progress reports.
	heartbeat = 2 * time.Second
)

// A Cmd describes a program to run. Only Argv is required.
type Cmd struct {
	// Argv is the program and its arguments. A name without a slash is found on
	// PATH; a relative path starts from Dir.
	Argv []string
	// Dir defaults to the session's root.
	Dir string
	// Env is the whole environment. Nil means the plugin's own.
	Env []string
	// Stdin defaults to nothing.
	Stdin io.Reader
	// Stdout and Stderr, if set, get all of a stream as it comes, while the
	// Result still keeps its head and tail. A failed write closes the stream.
	// They are written from two goroutines.
	Stdout, Stderr io.Writer
	// Timeout and MaxOutput default to the session's. MaxOutput is in bytes,
	// for each stream. A tool whose timeouts should be results, and not errors,
	// sets Tool.OwnTimeout.
	Timeout   time.Duration
	MaxOutput int

	// Unconfined exempts a program that runs nothing which the agent could have
	// written. With isolation on, every other program of an Exec tool is confined.
	// It then gets a few harmless variables, and those that Env adds to the plugin's.
	Unconfined bool
	// Name is the recipe or target by which the user's config can grant a
	// confined program more.
	Name string
	// Apart gives a confined program a temp folder, a loopback and processes of
	// its own, in place of those that the agent's runs share.
	Apart bool
	// LingerFile, if set, lets what a confined program leaves running go on, as
	// part of the program. Its exit code is written to this file when that begins.
	LingerFile string

	// Terminal, if set, is the program's end of a pseudo-terminal. It takes the
	// place of all three streams, and Stderr gets only what lds has to say.
	Terminal *os.File
}

// A Result tells how a program ended, and what it printed.
type Result struct {
	// Stdout and Stderr are cut as package clip does.
	Stdout, Stderr string
	Truncated      bool
	// ExitCode is -1 if the program timed out or was ended by a signal.
	ExitCode int
	// Signal is the name of that signal, such as "SIGTERM".
	Signal   string
	TimedOut bool
	Duration time.Duration
}

// Run runs a program to its end, and reports progress while it lasts.
//
// A non-zero exit and a timeout are results. The error is for a program that
// could not start, or for the end of ctx: then the Result is there too, with
// the output so far. On a timeout or the end of ctx, the whole process group
// gets SIGTERM, and SIGKILL a second later at most.
func Run(ctx context.Context, s *sdk.Session, c Cmd) (*Result, error) {
	c.Timeout = cmp.Or(c.Timeout, s.Timeout, time.Minute)
	p, err := launch(ctx, s, c, nil)
	if err != nil {
		return nil, err
	}
	defer report(ctx, c.Argv[0], p.began)()
	return p.wait(false)
}

// A process is a program that has started and has not been waited for.
type process struct {
	name string
	// await waits for the program, and says whether it was stopped. What is left of its
	// process group is killed if it was, or if endGroup is set.
	await func(endGroup bool) (status syscall.WaitStatus, stopped bool, _ error)
	// caller is the caller's context, and limited is that with the timeout.
	caller, limited context.Context
	cancel          func()
	began           time.Time
	stdout, stderr  *clip.Buffer
	refusal         refusal
}

// launch starts c, with no time limit unless c has one. If stdout is not nil,
// the program writes straight to it.
func launch(ctx context.Context, s *sdk.Session, c Cmd, stdout *os.File) (_ *process, err error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	limit := cmp.Or(c.MaxOutput, s.MaxOutput, 100<<10)
	p := &process{
		name: c.Argv[0], caller: ctx, limited: ctx, cancel: func() {}, began: time.Now(),
		stdout: clip.NewBuffer(limit), stderr: clip.NewBuffer(limit),
	}
	if c.Timeout != 0 {
		p.limited, p.cancel = context.WithTimeout(ctx, c.Timeout)
	}
	c.Dir, c.Stdout, c.Stderr = cmp.Or(c.Dir, s.Root), tee(p.stdout, c.Stdout), tee(p.stderr, c.Stderr)
	if stdout != nil {
		c.Stdout = stdout
	}
	if c.Terminal != nil {
		c.Stdin, c.Stdout = c.Terminal, c.Terminal
	}
	if c.confined(s) {
		c.Stderr = p.refusal.watch(c.Stderr)
		err = p.startConfined(s, c)
	} else {
		err = p.startPlain(c)
	}
	if err != nil {
		p.cancel()
		return nil, err
	}
	return p, nil
}

func (c Cmd) check() error {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return sdk.Errorf(sdk.CodeInvalidArgument, "no program was named")
	}
	hasNUL := func(text string) bool { return strings.ContainsRune(text, 0) }
	if slices.ContainsFunc(c.Argv, hasNUL) || slices.ContainsFunc(c.Env, hasNUL) {
		return sdk.Errorf(sdk.CodeInvalidArgument, "a program's arguments and environment cannot hold a NUL byte")
	}
	return nil
}

func (p *process) startPlain(c Cmd) error {
	cmd := exec.CommandContext(p.limited, c.Argv[0], c.Argv[1:]...)
	if cmd.Err != nil {
		return sdk.Errorf(sdk.CodeProgramNotFound,
			"%s was not found on PATH (%s); install it, or add its folder to the PATH that lds is started with",
			clip.Line(c.Argv[0], 200), os.Getenv("PATH"))
	}
	cmd.Dir, cmd.Env, cmd.WaitDelay, cmd.SysProcAttr = c.Dir, c.Env, grace, ownGroup()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	if c.Terminal != nil {
		cmd.Stderr, cmd.SysProcAttr = c.Terminal, ownTerminal()
	}
	stopped := false
	cmd.Cancel = func() error {
		stopped = true
		return terminate(cmd.Process)
	}
	defer usualTimers()()
	release, err := startTied(cmd)
	p.await = func(endGroup bool) (syscall.WaitStatus, bool, error) {
		defer release()
		err := cmd.Wait()
		if stopped || endGroup {
			kill(cmd.Process)
		}
		if cmd.ProcessState == nil {
			return 0, stopped, err
		}
		return cmd.ProcessState.Sys().(syscall.WaitStatus), stopped, nil
	}
	return err
}

// wait waits for the program, and returns how it ended.
func (p *process) wait(endGroup bool) (*Result, error) {
	defer p.cancel()
	status, stopped, err := p.await(endGroup)
	if err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", p.name, err)
	}
	result := &Result{
		Stdout:    p.stdout.String(),
		Stderr:    p.stderr.String(),
		Truncated: p.stdout.Truncated() || p.stderr.Truncated(),
		ExitCode:  status.ExitStatus(),
		Signal:    signalName(status),
		Duration:  time.Since(p.began),
	}
	if !stopped {
		if err := p.refusal.err(result.ExitCode); err != nil {
			return nil, err
		}
		return result, nil
	}
	result.ExitCode, result.TimedOut = -1, errors.Is(p.limited.Err(), context.DeadlineExceeded)
	if p.caller.Err() != nil {
		return result, fmt.Errorf("%s was stopped: %w", p.name, p.caller.Err())
	}
	return result, nil
}

func tee(kept *clip.Buffer, all io.Writer) io.Writer {
	if all == nil {
		return kept
	}
	return io.MultiWriter(kept, all)
}

// report sends progress until stop is called, which keeps a client that
// counts silence as a timeout waiting.
func report(ctx context.Context, name string, began time.Time) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(heartbeat, func() {
		for ticks := time.Tick(heartbeat); ; {
			elapsed := time.Since(began).Round(time.Second)
			sdk.Progress(ctx, elapsed.Seconds(), 0, fmt.Sprintf("%s has run for %s", name, elapsed))
			select {
			case <-done:
				return
			case <-ticks:
			}
		}
	})
	return func() {
		timer.Stop()
		close(done)
	}
}

// Environ returns the plugin's environment without the variables for whose
// names drop returns true, and with set ("NAME=value") added. drop may be nil.
func Environ(drop func(name string) bool, set ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop != nil && drop(name)
	})
	return append(env, set...)
}
