package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// backgroundLandings holds the landings that were started with background, until
// their agents have the result. If the plugin restarts, nothing is lost with them:
// git_land then lands the work, or finds that it has landed.
var backgroundLandings backgroundList

type backgroundList struct {
	mu       sync.Mutex
	landings []*backgroundLanding
}

type backgroundLanding struct {
	list    *backgroundList
	request *landRequest
	ticket  *queue.Ticket
	// done is closed when result and err are set.
	done   chan struct{}
	result *landResult
	err    error
}

// start runs a landing that outlasts its call, and returns what to tell the agent.
func (list *backgroundList) start(ctx context.Context, request *landRequest, ticket *queue.Ticket) *landResult {
	b := &backgroundLanding{list: list, request: request, ticket: ticket, done: make(chan struct{})}
	list.mu.Lock()
	defer list.mu.Unlock()
	list.landings = append(list.landings, b)
	queued := b.queued()
	sdk.Background(ctx, func(ctx context.Context) {
		defer close(b.done)
		b.result, b.err = request.run(ctx, ticket)
	})
	return queued
}

// find returns the caller's landing that a call asks about, or nil. request is nil if the
// arguments name nothing that can land, as after a cleanup. A landing of the same
// worktree that does not match the call is forgotten, since the call starts a newer one.
func (list *backgroundList) find(s *sdk.Session, args landArgs, request *landRequest) *backgroundLanding {
	list.mu.Lock()
	defer list.mu.Unlock()
	for i, b := range list.landings {
		earlier := b.request
		if earlier.from.Session.Owner != s.Owner {
			continue
		}
		switch {
		case request == nil:
			path := roots.Real(roots.Abs(s.Root, args.WorkingDir))
			if path == earlier.from.Path || args.WorkingDir == filepath.Base(earlier.from.Path) {
				return b
			}
		case request.from.Path != earlier.from.Path:
		case b.covers(request.status.Head) && (args.IntoBranch == "" || request.into == earlier.into):
			return b
		default:
			list.landings = slices.Delete(list.landings, i, i+1)
			return nil
		}
	}
	return nil
}

// describe returns a few words on the caller's landing of the worktree at path, or "".
func (list *backgroundList) describe(s *sdk.Session, path string) string {
	list.mu.Lock()
	defer list.mu.Unlock()
	for _, b := range list.landings {
		switch {
		case b.request.from.Session.Owner != s.Owner || b.request.from.Path != path:
		case !b.ended():
			return stateQueued
		case b.err != nil:
			return sdk.AsError(b.err).Code
		default:
			return b.result.State
		}
	}
	return ""
}

// covers reports whether a worktree at the commit head has nothing newer than
// this landing. A squash or a rebase moves the worktree to the commit that landed.
func (b *backgroundLanding) covers(head string) bool {
	return head == b.request.status.Head || b.ended() && b.err == nil && head == b.result.SHA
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
	result := b.request.result(stateQueued)
	result.Place = b.ticket.Place()
	result.Notes = []string{"Call git_land again with this working_dir, to wait for the result; if you stop " +
		"first, the landing stops too. You can go on working, but that call also lands any newer commits."}
	return result
}

// report returns the landing's result, once. Unless atOnce is set, it waits for that.
func (b *backgroundLanding) report(ctx context.Context, atOnce bool) (*landResult, error) {
	if atOnce && !b.ended() {
		return b.queued(), nil
	}
	for began, ticks := time.Now(), time.Tick(2*time.Second); !b.ended(); {
		sdk.Progress(ctx, time.Since(began).Seconds(), 0, fmt.Sprintf("place %d in the queue to land", b.ticket.Place()))
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-b.done:
		case <-ticks:
		}
	}
	b.list.mu.Lock()
	defer b.list.mu.Unlock()
	b.list.landings = slices.DeleteFunc(b.list.landings, func(other *backgroundLanding) bool { return other == b })
	return b.result, b.err
}
