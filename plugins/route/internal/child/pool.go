package child

import (
	"context"
	"reflect"
	"sync"

	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
)

// A Pool holds each agent's servers, since a server may keep state for its
// client. The zero value is empty, and it is safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	byOwner map[string]agent
}

// An agent is an owner's latest session, and its servers by route.
type agent struct {
	session  *sdk.Session
	children map[string]*Child
}

// Match returns a Child for each of the caller's routes, and starts none. It
// stops those whose route has changed or gone, once their calls have ended.
func (p *Pool) Match(ctx context.Context, s *sdk.Session, routes map[string]table.Route) map[string]*Child {
	p.mu.Lock()
	defer p.mu.Unlock()
	children := map[string]*Child{}
	for name, c := range p.byOwner[s.Owner].children {
		if reflect.DeepEqual(c.route, routes[name]) {
			children[name] = c
		} else {
			c.end()
		}
	}
	for name, route := range routes {
		if children[name] == nil {
			children[name] = newChild(ctx, s, route)
		}
	}
	if p.byOwner == nil {
		p.byOwner = map[string]agent{}
	}
	p.byOwner[s.Owner] = agent{s, children}
	return children
}

// EndOwner stops the servers of an agent that has gone, and forgets its routes.
func (p *Pool) EndOwner(_ context.Context, owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	gone, known := p.byOwner[owner]
	if !known {
		return
	}
	for _, c := range gone.children {
		c.end()
	}
	table.Forget(gone.session)
	delete(p.byOwner, owner)
}
