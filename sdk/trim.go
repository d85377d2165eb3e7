package sdk

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// trimAfter is how long a plugin must have been idle, and trimFrom how many bytes it must have allocated since
	// the last time. Less would not be worth the page faults of the next call.
	trimAfter = 500 * time.Millisecond
	trimFrom  = 4 << 20
)

// trimWhenIdle makes the process give back the memory that its calls have used. A plugin waits most of its life,
// and there is one for each agent. Go's runtime would keep that memory for minutes.
func (s *server) trimWhenIdle() {
	var trimmedAt atomic.Uint64
	timer := time.AfterFunc(trimAfter, func() {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		if allocated := sample[0].Value.Uint64(); s.busy.isZero() && allocated-trimmedAt.Load() >= trimFrom {
			trimmedAt.Store(allocated)
			debug.FreeOSMemory()
		}
	})
	s.busy.onZero = func() { timer.Reset(trimAfter) }
}
