package supervisor

import (
	"context"
	"sync"

	"github.com/lds/lds/host/internal/launch"
)

// earlyPing is the key, in a context, of the function that waits for the outcome of a ping of proc.
type earlyPing struct{ proc *process }

// PingEarly sends the ping that must come before a call that may write, so that the caller can prepare the call
// meanwhile. Give that call the context that it returns. A plugin that is not running is left alone.
func (p *Plugin) PingEarly(ctx context.Context) context.Context {
	p.mu.Lock()
	proc := p.current
	p.mu.Unlock()
	if proc == nil || !proc.called.Load() { // which it can be only once it is ready
		return ctx
	}
	outcome := sync.OnceValue(func() error { return launch.Ping(ctx, proc.link.Conn) })
	go func() { _ = outcome() }()
	return context.WithValue(ctx, earlyPing{proc}, outcome)
}

// ping returns nil if the process has answered since the call of ctx arrived.
func (p *process) ping(ctx context.Context) error {
	if outcome, ok := ctx.Value(earlyPing{p}).(func() error); ok {
		return outcome()
	}
	return launch.Ping(ctx, p.link.Conn)
}
