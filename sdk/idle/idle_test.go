package idle

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

var held []byte

// eventually is not sdktest's, since that imports this package.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func collections() uint32 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.NumForcedGC
}

func TestALittleGarbageIsLeftAndMoreIsCollected(t *testing.T) {
	release()
	debug.FreeOSMemory()
	before := collections()
	collect()
	release()
	if collections() != before {
		t.Fatal("a heap with no garbage was collected")
	}
	room := bytesOf("/gc/heap/goal:bytes") - bytesOf("/gc/heap/live:bytes")
	held = make([]byte, room/3)
	held = nil
	collect()
	if collections() != before+1 {
		t.Fatal("a heap that was a third full was not collected")
	}
}

func TestMemoryIsGivenBackAfterLargeWork(t *testing.T) {
	Work()()
	end := Work()
	held = make([]byte, 64<<20)
	time.Sleep(releaseAfter + 100*time.Millisecond) // the timers of the earlier work must leave this one alone
	held = nil
	end()
	eventually(t, "the memory to be given back", func() bool {
		return bytesOf("/memory/classes/heap/objects:bytes")+bytesOf("/memory/classes/heap/free:bytes") < 8<<20
	})
}
