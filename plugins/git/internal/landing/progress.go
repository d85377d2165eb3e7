package landing

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
)

// repeatEvery is the time after which the last report is sent again. Some clients take silence for a time-out.
const repeatEvery = 2 * time.Second

// A progress tells the client what a landing is doing.
type progress struct {
	send func(message string)
	stop func()

	mu   sync.Mutex
	last string
}

func startProgress(ctx context.Context) *progress {
	began := time.Now()
	ctx, stop := context.WithCancel(ctx)
	p := &progress{
		send: func(message string) { sdk.Progress(ctx, time.Since(began).Seconds(), 0, message) },
		stop: stop,
	}
	go func() {
		for ticks := time.Tick(repeatEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				p.mu.Lock()
				p.send(p.last)
				p.mu.Unlock()
			}
		}
	}()
	return p
}

func (p *progress) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message := fmt.Sprintf(format, args...); message != p.last {
		p.last = message
		p.send(message)
	}
}
