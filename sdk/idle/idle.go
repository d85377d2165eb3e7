// Package idle collects a server's garbage between its calls.
//
// A short command passes through eight Go processes. Left to itself, the collector often runs in one of them during
// the command, and it keeps for minutes the memory that one large call has used. The sdk uses this package for
// a plugin and for a wrapper, so only another process that serves them needs it.
package idle

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// collectAfter and releaseAfter are counted from the end of the last work.
	collectAfter, releaseAfter = 50 * time.Millisecond, 500 * time.Millisecond
	// releaseFrom is how many bytes work must have allocated. Less is not worth the page faults of the next call.
	releaseFrom = 3 << 20
)

// working counts the work that has begun and not ended.
var working atomic.Int64

var timers = sync.OnceValues(func() (collecting, releasing *time.Timer) {
	return time.AfterFunc(collectAfter, unlessWorking(collect)), time.AfterFunc(releaseAfter, unlessWorking(release))
})

// Work tells that the process has begun some work. Call end once, when that is done. Both return at once,
// and are safe for concurrent use.
func Work() (end func()) {
	working.Add(1)
	return func() {
		working.Add(-1)
		collecting, releasing := timers()
		collecting.Reset(collectAfter)
		releasing.Reset(releaseAfter)
	}
}

func unlessWorking(do func()) func() {
	return func() {
		if working.Load() == 0 {
			do()
		}
	}
}

// collect runs the collector once a quarter of the room for garbage is used, so that the next work has the rest.
func collect() {
	live, goal := bytesOf("/gc/heap/live:bytes"), bytesOf("/gc/heap/goal:bytes")
	if bytesOf("/memory/classes/heap/objects:bytes") > live+(goal-live)/4 {
		runtime.GC()
	}
}

// allocated is how much the process had ever allocated when it was last idle.
var allocated atomic.Uint64

// release gives memory back to the system, if the work since the last pause has used much.
func release() {
	if now := bytesOf("/gc/heap/allocs:bytes"); now-allocated.Swap(now) >= releaseFrom {
		debug.FreeOSMemory()
	}
}

func bytesOf(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
