package supervisor

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

const (
	pingInterval = time.Second
	pingTimeout  = 2500 * time.Millisecond
	// One missed ping may be the host's own fault: it was stopped, or starved.
	missesAllowed = 1
)

var (
	errStopped = errors.New("was stopped")
	errExited  = errors.New("crashed")
	errHung    = errors.New("stopped answering and was killed")
)

// A process is one run of a plugin.
type process struct {
	// ready is closed when the launch has ended, with either err or the other fields set.
	ready        chan struct{}
	link         *launch.Link
	client       pluginv1.PluginServiceClient
	coordination pluginv1.CoordinationServiceClient
	err          error

	// life ends, with the reason as its cause, when the process is of no more
	// use. gone is closed once it and its descendants have exited.
	life context.Context
	end  context.CancelCauseFunc
	gone chan struct{}

	users atomic.Int32
	// called records that a tool has run here, and may have left work behind.
	called atomic.Bool
}

// checkHealth pings the process while someone waits on it, until its life ends.
func (p *process) checkHealth() {
	ticks := time.Tick(pingInterval)
	for misses := 0; misses <= missesAllowed; {
		select {
		case <-p.life.Done():
			return
		case <-ticks:
		}
		if p.users.Load() == 0 && misses == 0 {
			continue
		}
		ctx, cancel := context.WithTimeout(p.life, pingTimeout)
		misses++
		if launch.Ping(ctx, p.link.Conn) == nil {
			misses = 0
		}
		cancel()
	}
	p.end(errHung)
}

// lost reports whether err, from an RPC, means that the process has died.
func (p *process) lost(err error) bool {
	if status.Code(err) == codes.Unavailable {
		p.end(errExited)
	}
	return err != nil && p.life.Err() != nil
}
