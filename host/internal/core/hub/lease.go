package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/roots"
)

// leaseTimeout bounds the wait for the locks in the state folder.
const leaseTimeout = 5 * time.Second

// A lease is the lock that tells other processes that an agent is running. The
// agent's claims bind others only while it is held.
type lease struct {
	mu      sync.Mutex
	release func()
	// leave gives up the agent's share in the worktree that it was launched in.
	leave func()
	ended bool
}

// hold takes the lease, unless it is held already, here or by another process
// that stands for the same owner. lost says that it had been held, and that its
// file was deleted since.
func (l *lease) hold(ctx context.Context, stateDir, owner string) (lost bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended || l.release != nil && claims.Live(stateDir, owner) {
		return false, nil
	}
	lost = l.release != nil
	if lost {
		l.release()
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	if l.release, err = claims.Hold(ctx, stateDir, owner); errors.Is(err, claims.ErrHeld) {
		return lost, nil
	}
	return lost, err
}

func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, undo := range []func(){l.leave, l.release} {
		if undo != nil {
			undo()
		}
	}
	l.leave, l.release, l.ended = nil, nil, true
}

// holdLease makes the agent's claims bind others. With a state folder that cannot
// be written, no claim can be made either, and the tools that need none may still work.
func (a *Agent) holdLease(ctx context.Context) {
	lost, err := a.lease.hold(ctx, a.hub.Catalog().Config.Dirs.State, a.owner)
	if err != nil {
		a.hub.warnOnce("claims cannot be kept: " + err.Error())
	} else if lost {
		a.coOwnLaunchWorktree(ctx)
	}
}

// coOwnLaunchWorktree makes the agent a co-owner of the linked worktree that lds
// was launched in, if it was, and of its branch.
func (a *Agent) coOwnLaunchWorktree(ctx context.Context) {
	checkout, ok := roots.FindCheckout(a.launchRoot())
	if !ok || !checkout.Linked() {
		return
	}
	items := []claims.Item{claims.Worktree(checkout.Path)}
	if branch := checkout.Branch(); branch != "" {
		items = append(items, claims.Branch(branch))
	}
	a.holdLease(ctx)
	registry := claims.Open(hosting.Session(a.Session()), checkout)
	a.lease.mu.Lock()
	a.lease.leave = func() {
		ctx, cancel := context.WithTimeout(context.Background(), leaseTimeout)
		defer cancel()
		_ = registry.Leave(ctx, items...) // a record of an owner that has gone binds nobody
	}
	a.lease.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	if err := registry.Join(ctx, items...); err != nil {
		a.hub.log.Warn("cannot co-own the worktree that lds was launched in", "error", err)
	}
}
