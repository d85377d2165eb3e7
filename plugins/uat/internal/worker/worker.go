// Package worker runs the queue's tests, one at a time.
//
// A queue has one worker at a time. If the browser dies, the test is given back, and after three such deaths it is
// blocked.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/plugins/uat/internal/browser"
	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

const (
	// After maxFailures failed ticks in a row, the worker rests for backOff.
	maxFailures = 3
	backOff     = 5 * time.Minute
	// standBy keeps a service manager from restarting a second worker in a tight loop.
	standBy = time.Minute
)

type worker struct {
	Config
	queue   *queue.Queue
	session *sdk.Session
	log     *log.Logger
	owner   string
	browser *browser.Browser
	failed  int
	// unreadable names the files that the log has already told of.
	unreadable []string

	mu     sync.Mutex
	health health
}

// Run works until ctx ends or, with Once, until no test is left. With Once it
// is an error that a test or the browser failed.
func Run(ctx context.Context, s *sdk.Session, q *queue.Queue, c Config, out io.Writer) error {
	w := &worker{Config: c, queue: q, session: s, log: log.New(out, "", log.LstdFlags), owner: "worker-" + rand.Text()}
	if c.Claude != "" {
		if _, err := exec.LookPath(c.Claude); err != nil {
			return fmt.Errorf("UAT_AGENT=claude needs Claude Code on PATH, or in UAT_CLAUDE_BIN: %w", err)
		}
	}
	unlock, err := lock(ctx, q.Dir)
	if errors.Is(err, errTaken) {
		w.log.Print(err)
		if !c.Once {
			sleep(ctx, standBy)
		}
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	release, err := claims.Hold(ctx, s.StateDir, w.owner)
	if err != nil {
		return err
	}
	defer release()
	defer w.publishStatus(ctx)()
	defer w.closeBrowser()
	w.log.Printf("working on %s", q.Dir)
	return w.loop(ctx)
}

func (w *worker) loop(ctx context.Context) error {
	for ctx.Err() == nil {
		completed, err := w.tick(ctx)
		if ctx.Err() != nil {
			break
		}
		failures := w.noteTick(completed, err)
		switch {
		case w.Once && err != nil:
			return err
		case w.Once && completed == 0 && w.failed > 0:
			return fmt.Errorf("%d test(s) failed; see `lds uat report --help`", w.failed)
		case w.Once && completed == 0:
			return nil
		case failures >= maxFailures:
			w.log.Printf("%v; that is %d failures in a row, so resting for %s", err, failures, backOff)
			sleep(ctx, backOff)
			w.setHealth(func(h *health) { h.Failures = 0 })
		case err != nil:
			w.log.Print(err)
			sleep(ctx, w.Poll)
		case completed == 0:
			w.closeBrowser() // an idle browser holds much memory
			sleep(ctx, w.Poll)
		}
	}
	return nil
}

// tick reaps, and runs what is pending. An error is the machine's fault, not a test's.
func (w *worker) tick(ctx context.Context) (completed int, err error) {
	if err := w.queue.Recover(ctx); err != nil {
		return 0, err
	}
	stuck, pending, err := plan(ctx, w.queue, w.Config)
	if err != nil {
		return 0, err
	}
	if !slices.Equal(pending.Unreadable, w.unreadable) && len(pending.Unreadable) > 0 {
		w.log.Printf("passing over pending files that cannot be read: %q", pending.Unreadable)
	}
	w.unreadable = pending.Unreadable
	for _, t := range stuck {
		if reaped, err := w.queue.Reap(ctx, t.ID, w.Stuck); err != nil {
			w.log.Printf("could not reap %s: %v", t.PublicID(), withPublicID(err, t))
		} else if reaped {
			w.log.Printf("reaped %s, whose runner fell silent", t.PublicID())
			pending.Tests = append(pending.Tests, t)
		}
	}
	for _, t := range pending.Tests {
		if err := w.openBrowser(ctx); err != nil {
			return completed, err
		}
		done, err := w.take(ctx, t)
		if err != nil {
			return completed, withPublicID(err, t)
		}
		if done {
			completed++
		}
	}
	return completed, nil
}

// plan lists the claims to reap, and the tests to run.
func plan(ctx context.Context, q *queue.Queue, c Config) (stuck []*queue.Test, pending queue.Listing, err error) {
	running, err := q.List(ctx, queue.InProgress)
	if err != nil {
		return nil, pending, err
	}
	stuck = slices.DeleteFunc(running.Tests, func(t *queue.Test) bool { return !c.takes(t) || q.Silence(t) <= c.Stuck })
	pending, err = q.List(ctx, queue.Pending)
	pending.Tests = slices.DeleteFunc(pending.Tests, func(t *queue.Test) bool { return !c.takes(t) })
	return stuck, pending, err
}

// DryRun prints what a tick would do, and changes nothing.
func DryRun(ctx context.Context, q *queue.Queue, c Config, out io.Writer) error {
	stuck, pending, err := plan(ctx, q, c)
	if err != nil {
		return err
	}
	program, err := browser.Find(c.Browser.Program)
	if err != nil {
		program = err.Error()
	}
	fmt.Fprintf(out, "Queue: %s\nBrowser: %s\n", q.Dir, program)
	for _, t := range stuck {
		fmt.Fprintf(out, "would reap %s\n", t.PublicID())
	}
	for _, t := range pending.Tests {
		fmt.Fprintf(out, "would run %s [%s] %q\n", t.PublicID(), t.Priority, t.ForReaders().Name)
	}
	for _, name := range pending.Unreadable {
		fmt.Fprintf(out, "would pass over %q, which cannot be read\n", name)
	}
	if len(stuck)+len(pending.Tests) == 0 {
		fmt.Fprintln(out, "nothing to do")
	}
	return nil
}

func (w *worker) openBrowser(ctx context.Context) (err error) {
	if w.browser != nil && w.browser.Alive() {
		return nil
	}
	w.closeBrowser()
	if w.browser, err = browser.Launch(ctx, w.Browser); err == nil {
		w.setHealth(func(h *health) { h.ChromePort = w.browser.Port })
	}
	return err
}

func (w *worker) closeBrowser() {
	if w.browser != nil {
		w.browser.Close()
		w.browser = nil
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// every calls fn at each interval until stop, which waits for it.
func every(interval time.Duration, fn func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() {
		for sleep(ctx, interval); ctx.Err() == nil; sleep(ctx, interval) {
			fn()
		}
	})
	return func() {
		cancel()
		group.Wait()
	}
}
