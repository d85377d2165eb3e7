// Package backpressure holds back a client's requests while its replies pile up,
// so that a client which does not read cannot fill the host's memory.
//
// While 64 requests are unanswered, further ones wait.
package backpressure

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// limit is how many requests may be at work or have a reply waiting to be written.
	limit = 64
	// slowAfter is when a request that is still at work stops counting. Long calls,
	// such as test runs, must not keep the client from making others.
	slowAfter = time.Second
)

// A Gate admits one client's requests in order. The zero value is ready for use.
type Gate struct {
	mu      sync.Mutex
	load    int
	waiting []chan struct{}
}

// Admit waits until there is room for a request, or ctx ends. Call done when the
// request has been answered; more calls of it do nothing.
func (g *Gate) Admit(ctx context.Context) (done func(), err error) {
	admitted := make(chan struct{})
	g.change(func() { g.waiting = append(g.waiting, admitted) })
	select {
	case <-admitted:
	case <-ctx.Done():
		g.change(func() {
			if i := slices.Index(g.waiting, admitted); i >= 0 {
				g.waiting = slices.Delete(g.waiting, i, i+1)
			} else {
				g.load--
			}
		})
		return nil, ctx.Err()
	}
	leave := sync.OnceFunc(func() { g.change(func() { g.load-- }) })
	timer := time.AfterFunc(slowAfter, leave)
	return func() {
		timer.Stop()
		leave()
	}, nil
}

// Writing counts a reply against the limit until done is called. It never waits.
func (g *Gate) Writing() (done func()) {
	g.change(func() { g.load++ })
	return func() { g.change(func() { g.load-- }) }
}

// change runs fn under the lock, and then admits as many requests as there is room for.
func (g *Gate) change(fn func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	fn()
	for len(g.waiting) > 0 && g.load < limit {
		close(g.waiting[0])
		g.waiting = g.waiting[1:]
		g.load++
	}
}
