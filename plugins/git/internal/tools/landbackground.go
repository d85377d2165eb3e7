package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/git/internal/landing"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// reportEvery is the time between two reports of progress. Some clients take silence for a time-out.
const reportEvery = 2 * time.Second

// backgroundLandings holds every landing until its agent has the result, so that
// none depends on the call that began it. If the plugin restarts, nothing is lost
// with them: a new call lands the work, or finds that it has landed.
var backgroundLandings backgroundList

type backgroundList struct {
	mu       sync.Mutex
	landings []*backgroundLanding
}

type backgroundLanding struct {
	list    *backgroundList
	request *landRequest
	// ticket is replaced when work that a person has approved joins the queue again.
	ticket atomic.Pointer[queue.Ticket]
	// isFinishing says that the work has landed, and has left the queue.
	isFinishing atomic.Bool
	// inquiries is read while the landing waits for a person. Each gets the error that says so, or nil.
	inquiries chan chan error
	// done is closed when result and err are set.
	done   chan struct{}
	result *landResult
	err    error
}

// startOrJoin returns the caller's landing of that work, and starts it if there is none.
func (list *backgroundList) startOrJoin(
	ctx context.Context, request *landRequest,
) (_ *backgroundLanding, isNew bool, _ error) {
	list.mu.Lock()
	defer list.mu.Unlock()
	if i := slices.IndexFunc(list.landings, request.hasSourceOf); i >= 0 {
		if earlier := list.landings[i]; earlier.covers(request.work) {
			return earlier, false, nil
		}
		list.landings = slices.Delete(list.landings, i, i+1) // it goes on, and the newer one will tell the outcome of both
	}
	ticket, err := landing.Enter(ctx, request.from, request.work)
	if err != nil {
		return nil, false, err
	}
	b := &backgroundLanding{list: list, request: request, inquiries: make(chan chan error), done: make(chan struct{})}
	b.ticket.Store(ticket)
	list.landings = append(list.landings, b)
	sdk.Background(ctx, func(ctx context.Context) {
		b.err = sdk.Errorf(sdk.CodeInternal, "the landing stopped unexpectedly; see lds's log")
		defer close(b.done)
		b.result, b.err = b.run(ctx)
	})
	return b, true, nil
}

// hasSourceOf reports whether an earlier landing is the same agent's, of the same worktree or merged branch.
func (r *landRequest) hasSourceOf(earlier *backgroundLanding) bool {
	other := earlier.request
	if other.from.Session.Owner != r.from.Session.Owner || other.work.Worktree != r.work.Worktree {
		return false
	}
	return r.status != nil && other.status != nil ||
		r.status == nil && other.status == nil && other.work.Branch == r.work.Branch
}

// run lands the work. If that needs a person's yes, it waits for one outside the queue's order.
func (b *backgroundLanding) run(ctx context.Context) (*landResult, error) {
	defer func() { b.ticket.Load().Leave() }()
	for work := b.request.work; ; {
		ticket := b.ticket.Load()
		outcome, err := landing.Await(ctx, b.request.from.Session, ticket)
		if err != nil {
			return nil, err
		}
		if len(outcome.Concerns) == 0 {
			b.isFinishing.Store(true)
			ticket.Leave()
			return b.request.conclude(ctx, outcome)
		}
		if err := b.awaitApproval(ctx, outcome); err != nil {
			return nil, err
		}
		ticket.Leave()
		work.Approved = outcome.Concerns
		if ticket, err = landing.Enter(ctx, b.request.from, work); err != nil {
			return nil, err
		}
		b.ticket.Store(ticket)
	}
}

// findByName returns the caller's landing of the worktree that a working_dir names, or nil.
func (list *backgroundList) findByName(s *sdk.Session, workingDir string) *backgroundLanding {
	list.mu.Lock()
	defer list.mu.Unlock()
	path := roots.Real(roots.Abs(s.Root, workingDir))
	for _, b := range list.landings {
		r := b.request
		named := path == r.work.Worktree || workingDir == filepath.Base(r.work.Worktree)
		if named && r.status != nil && r.from.Session.Owner == s.Owner {
			return b
		}
	}
	return nil
}

// describe returns a few words on the caller's landing of the worktree at path, or "".
func (list *backgroundList) describe(s *sdk.Session, path string) string {
	switch b := list.findByName(s, path); {
	case b == nil:
		return ""
	case !b.ended() && b.ticket.Load().Status().State == queue.AwaitingApproval:
		return string(queue.AwaitingApproval)
	case !b.ended() && b.isFinishing.Load():
		return stateFinishing
	case !b.ended():
		return stateQueued
	case b.err != nil:
		return sdk.AsError(b.err).Code
	default:
		return b.result.State
	}
}

// covers reports whether work has nothing newer than this landing. A squash or a
// rebase moves the worktree to the commit that landed.
func (b *backgroundLanding) covers(work queue.Entry) bool {
	same := work.SHA == b.request.work.SHA || b.ended() && b.err == nil && work.SHA == b.result.SHA
	return same && work.Into == b.request.work.Into
}

func (b *backgroundLanding) ended() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

func (b *backgroundLanding) queued() *landResult {
	if b.isFinishing.Load() {
		result := b.request.result(stateFinishing)
		result.Notes = []string{"Call git_land again with this working_dir, for the result."}
		return result
	}
	result := b.request.result(stateQueued)
	result.Place = b.ticket.Load().Rank()
	result.Notes = []string{"It has not landed yet. Call git_land again with this working_dir, to wait for the result; " +
		"if you stop first, the landing stops too. You can go on working, but that call also lands any newer commits."}
	return result
}

// report returns the landing's result, once. Unless atOnce is set, it waits for that as long as a client would.
func (b *backgroundLanding) report(ctx context.Context, atOnce bool) (*landResult, error) {
	if atOnce && !b.ended() {
		return b.queued(), nil
	}
	began, ticks, reply := time.Now(), time.Tick(reportEvery), make(chan error, 1)
	for patience := time.After(runs.CallWait(b.request.from.Session)); !b.ended(); {
		sdk.Progress(ctx, time.Since(began).Seconds(), 0, b.progress())
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience:
			return b.queued(), nil
		case b.inquiries <- reply:
			if pending := <-reply; pending != nil {
				return nil, pending
			}
		case <-b.done:
		case <-ticks:
		}
	}
	b.list.mu.Lock()
	defer b.list.mu.Unlock()
	b.list.landings = slices.DeleteFunc(b.list.landings, func(other *backgroundLanding) bool { return other == b })
	return b.result, b.err
}

func (b *backgroundLanding) progress() string {
	ticket := b.ticket.Load()
	if b.isFinishing.Load() {
		return fmt.Sprintf("%s has landed on %s, and its worktree is being updated", ticket.Branch, ticket.Into)
	}
	for _, check := range ticket.Status().Checks {
		if check.State == queue.Running {
			return fmt.Sprintf("%s on %s joined with %s", check.Name, ticket.Branch, ticket.Into)
		}
	}
	return fmt.Sprintf("place %d in the queue to land", ticket.Rank())
}
