package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/lds/lds/sdk"
)

// maxPlans bounds the tries at starting one run.
const maxPlans = 12

// run runs the code at most once. A backend cannot mount over a path that has just gone, such as another
// program's socket, so a run that did not start gets a new plan.
func (w *wrapper) run(ctx context.Context, b backend) (int, error) {
	if w.apart {
		w.kept.close() // later, that would end the new keeper as an orphan
		stop, err := w.useOwnKeeper(b)
		if err != nil {
			return 0, err
		}
		defer stop()
		defer w.kept.close()
	}
	for attempt := 1; ; attempt++ {
		p, sweep, err := w.plan(ctx, attempt)
		if err != nil {
			return 0, err
		}
		ended, err := w.execute(ctx, b, p)
		p.home.Close()
		remarks := w.sweepRemarks(sweep)
		if _, again := errors.AsType[*startError](err); again && attempt < maxPlans {
			continue
		} else if err != nil {
			return 0, err
		}
		if ended.unstartable != "" {
			return 0, w.cannotStart(p, ended.unstartable)
		}
		if ended.stoppedFor != "" {
			remarks, ended.status = append(remarks, ended.stoppedFor), 128+int(syscall.SIGKILL)
		} else if ctx.Err() == nil {
			remarks = append(remarks, w.explain(p, ended)...)
		}
		printRemarks(remarks, ended.stderrMidLine)
		return ended.status, nil
	}
}

func printRemarks(remarks []string, midLine bool) {
	if len(remarks) > 0 && midLine {
		fmt.Fprintln(os.Stderr)
	}
	for _, remark := range remarks {
		fmt.Fprintln(os.Stderr, "lds:", remark)
	}
}

func (p *plan) remarkWhileRunning(remark string) {
	if !p.hasEnded.Load() {
		printRemarks([]string{remark}, true)
	}
}

// cannotStart returns the failure of a program that is missing, or that the code cannot see.
func (w *wrapper) cannotStart(p *plan, reason string) error {
	name, tried := p.argv[0], 0
	message := fmt.Sprintf("%s cannot be run: %s", name, reason)
	if hint := w.unseenHint(p, "lds: 1: "+name+": not found", &tried); hint != "" {
		message += ". " + hint
	} else if !strings.Contains(name, "/") {
		message = fmt.Sprintf("%s was not found on PATH (%s); install it, or add its folder to the PATH that lds is "+
			"started with", name, os.Getenv("PATH"))
	}
	return sdk.Errorf(sdk.CodeProgramNotFound, "%s", message)
}

// An outcome is how a run ended.
type outcome struct {
	ending
	// stoppedFor says why lds stopped the run, if it did.
	stoppedFor string
	// output is the head and the tail of what the code printed.
	output        string
	stderrMidLine bool
	visits        []visit
	// noProxy says why hosts were out of reach, if they were.
	noProxy error
}

// A stopReason is the cause with which lds ends a run's context.
type stopReason string

func (r stopReason) Error() string { return string(r) }

func (w *wrapper) execute(ctx context.Context, b backend, p *plan) (ended outcome, err error) {
	log := newHostLog(w.session)
	if !p.network {
		stop, err := w.startProxy(b, p, log)
		if err == nil {
			defer stop()
		}
		ended.noProxy = err
	}
	var output watchedOutput
	p.stdout, p.stderr = os.Stdout, os.Stdout
	if !p.terminal {
		if output, err = watchOutput(); err != nil {
			return ended, err
		}
		p.stdout, p.stderr = output.stdout.writer, output.stderr.writer
	}
	ctx, p.stop = context.WithCancelCause(ctx)
	var watchdog sync.WaitGroup
	p.began = func(pid int) {
		watchdog.Go(func() {
			if reached := w.Isolation.Watch(ctx, pid, p.writableDisks()); reached != "" {
				p.stop(stopReason(reached))
			}
		})
	}
	if w.linger != "" {
		p.lingers = w.tellOfLingering
	}
	ended.ending, err = b.run(ctx, w.Isolation, p)
	p.hasEnded.Store(true)
	p.stop(nil)
	watchdog.Wait()
	if reason, ok := errors.AsType[stopReason](context.Cause(ctx)); ok {
		ended.stoppedFor = string(reason)
	}
	if !p.terminal {
		ended.output, ended.stderrMidLine = output.finish()
	}
	ended.visits = log.all()
	return ended, err
}

// writableDisks returns a folder on each disk that the code could fill.
func (p *plan) writableDisks() []string {
	folders := []string{p.top, p.home.Dir}
	if p.keeper != nil {
		folders = append(folders, p.keeper.TempDir())
	}
	return folders
}

// tellOfLingering gives the plugin the exit status of a command that has left something running.
func (w *wrapper) tellOfLingering(status int) {
	file, err := os.OpenFile(w.linger, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err == nil { // otherwise the plugin sees a command that is still running
		_, _ = file.WriteString(strconv.Itoa(status) + "\n")
		_ = file.Close()
	}
}
