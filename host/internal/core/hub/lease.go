package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// leaseTimeout bounds the wait for the locks in the state folder.
const leaseTimeout = 5 * time.Second

// A lease keeps an agent's claims binding.
type lease struct {
	mu      sync.Mutex
	release func()
	moveOut func()
	ended   bool
}

// hold takes the lease, unless it is held already, here or by another process
// that stands for the same owner.
func (l *lease) hold(ctx context.Context, stateDir, owner string) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.release != nil || l.ended {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	if l.release, err = claims.Hold(ctx, stateDir, owner); errors.Is(err, claims.ErrHeld) {
		return nil
	}
	return err
}

func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, undo := range []func(){l.moveOut, l.release} {
		if undo != nil {
			undo()
		}
	}
	l.moveOut, l.release, l.ended = nil, nil, true
}

// moveIn makes the agent a co-owner of the linked worktree that lds was
// launched in, if it was, and of its branch.
func (a *Agent) moveIn(ctx context.Context) error {
	s := sdk.SessionFromProto(a.Session())
	checkout, ok := roots.FindCheckout(s.LaunchRoot)
	if !ok || !checkout.Linked() {
		return nil
	}
	items := []claims.Item{claims.Worktree(checkout.Path)}
	if branch := checkout.Branch(); branch != "" {
		items = append(items, claims.Branch(branch))
	}
	if err := a.lease.hold(ctx, s.StateDir, a.owner); err != nil {
		return err
	}
	book := claims.Open(s, checkout)
	a.lease.moveOut = func() {
		ctx, cancel := context.WithTimeout(context.Background(), leaseTimeout)
		defer cancel()
		_ = book.Leave(ctx, items...) // a record of an owner that has gone binds nobody
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	return book.Join(ctx, items...)
}
