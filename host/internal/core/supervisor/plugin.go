// Package supervisor keeps plugins running: each starts when it is first needed,
// and again after it has crashed or hung.
//
// After three failures in a row a plugin must wait, for up to 30 s. A call that may have written is never sent
// twice. A broken new binary leaves the old one serving.
package supervisor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// The error codes of a plugin's own failure.
const (
	CodeCrashed     = "plugin_crashed"
	CodeUnavailable = "plugin_unavailable"
)

const (
	// freeRestarts is how many failures in a row cost no wait.
	freeRestarts = 3
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// A Plugin supervises one Binary. It is safe for concurrent use.
type Plugin struct {
	launch.Binary
	image *launch.Image
	log   hclog.Logger
	// Serve answers the plugin's requests. Set it before the first use, or leave it nil.
	Serve RequestHandler
	// changes counts the times that the plugin said its tools had changed.
	changes atomic.Int64

	mu        sync.Mutex
	current   *process
	closed    bool
	failures  int
	lastFault error
	notBefore time.Time
}

// New returns a Plugin that has not started. It must be closed.
func New(b launch.Binary, log hclog.Logger) *Plugin {
	return &Plugin{Binary: b, image: launch.Open(b), log: log}
}

// Changes returns a number that grows when the plugin says that its project
// tools have changed.
func (p *Plugin) Changes() int64 { return p.changes.Load() }

// acquire returns the running process, starting it if need be. However many
// callers find it dead, it starts once. The caller subtracts itself from users.
func (p *Plugin) acquire(ctx context.Context) (*process, error) {
	for {
		proc, alive, err := p.pick()
		if err != nil {
			return nil, err
		}
		awaited := proc.ready
		if !alive {
			awaited = proc.gone // so that its children's lock files are gone too
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-awaited:
			if err = proc.err; alive && err == nil {
				return proc, nil
			}
		}
		proc.users.Add(-1)
		if alive || ctx.Err() != nil {
			return nil, err
		}
	}
}

func (p *Plugin) pick() (proc *process, alive bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, false, sdk.Errorf(CodeUnavailable, "the %s plugin has been replaced or removed; call again", p.Name)
	}
	if p.current == nil {
		if wait := time.Until(p.notBefore); wait > 0 {
			const step = 100 * time.Millisecond // the wait is rounded up, so that it is over by then
			return nil, false, sdk.Errorf(CodeUnavailable,
				"the %s plugin has failed %d times in a row; try again in %s. Last: %w", p.Name, p.failures,
				wait.Truncate(step)+step, p.lastFault)
		}
		p.current = &process{ready: make(chan struct{}), gone: make(chan struct{})}
		p.current.life, p.current.end = context.WithCancelCause(context.Background())
		go p.run(p.current)
	}
	p.current.users.Add(1)
	return p.current, p.current.life.Err() == nil, nil
}

// run is the life of one process.
func (p *Plugin) run(proc *process) {
	defer close(proc.gone)
	l, err := p.image.Start(proc.life, p.log)
	if err != nil {
		proc.err = sdk.Errorf(CodeUnavailable, "the %s plugin cannot start: %w", p.Name, err)
		proc.end(err)
		p.ended(proc.err)
		close(proc.ready)
		return
	}
	proc.link, proc.client = l, pluginv1.NewPluginServiceClient(l.Conn)
	proc.coordination = pluginv1.NewCoordinationServiceClient(l.Conn)
	p.log.Debug("plugin started", "plugin", p.Name, "pid", l.PID)
	close(proc.ready)

	var watchers sync.WaitGroup
	watchers.Go(func() { p.watch(proc) })
	if !p.Attached { // one that sits at a breakpoint has not hung
		watchers.Go(proc.checkHealth)
	}
	<-proc.life.Done()
	fault := context.Cause(proc.life)
	if errors.Is(fault, errStopped) {
		fault = nil
	}
	l.End(fault == nil)
	watchers.Wait()
	if fault != nil {
		fault = errors.New("it " + fault.Error() + l.LastWords())
		p.log.Error("plugin died", "plugin", p.Name, "pid", l.PID, "cause", fault)
	}
	p.ended(fault)
}

func (p *Plugin) ended(fault error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = nil
	if fault == nil {
		return
	}
	p.failures, p.lastFault = p.failures+1, fault
	if excess := p.failures - freeRestarts; excess > 0 {
		p.notBefore = time.Now().Add(min(firstBackoff<<min(excess-1, 10), maxBackoff))
	}
}

// answered notes that the plugin has done some work, which ends a row of failures. Describing itself does not count.
func (p *Plugin) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures = 0
}

// StopIfUnused stops the process if it was started only to be asked about itself.
func (p *Plugin) StopIfUnused() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if proc := p.current; proc != nil && proc.users.Load() == 0 && !proc.called.Load() {
		proc.end(errStopped)
	}
}

// Drain waits until the calls in flight and the background work have finished,
// or ctx ends.
func (p *Plugin) Drain(ctx context.Context) {
	p.mu.Lock()
	proc := p.current
	p.mu.Unlock()
	if proc == nil {
		return
	}
	for proc.users.Load() > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
	if proc.called.Load() { // which it can be only once it is ready
		proc.users.Add(1)
		defer proc.users.Add(-1)
		_, _ = proc.client.Drain(ctx, &pluginv1.DrainRequest{})
	}
}

// EndOwner tells the plugin, if it is running, that an agent has gone for good.
func (p *Plugin) EndOwner(ctx context.Context, owner string) {
	p.mu.Lock()
	proc := p.current
	p.mu.Unlock()
	if proc == nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-proc.ready:
		if proc.err == nil {
			_, _ = proc.coordination.EndOwner(ctx, &pluginv1.EndOwnerRequest{Owner: owner}) // an old plugin lacks it
		}
	}
}

// ExitsWithHost does to the running plugin what the host's death would, and
// reports whether it exits before ctx ends. No plugin can be run after it.
func (p *Plugin) ExitsWithHost(ctx context.Context) bool {
	proc, err := p.acquire(ctx)
	if err != nil {
		return false
	}
	proc.users.Add(-1)
	launch.CloseLifeline()
	for ctx.Err() == nil && syscall.Kill(proc.link.PID, 0) == nil {
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err() == nil
}

// Close stops the plugin for good, and returns when its processes have gone.
func (p *Plugin) Close() {
	p.mu.Lock()
	proc := p.current
	p.closed = true
	p.mu.Unlock()
	if proc != nil {
		proc.end(errStopped)
		<-proc.gone
	}
	p.image.Close()
}
