package supervisor

import (
	"syscall"
	"time"
)

func prepare(Orders) error { return nil }

func restoreTimers() {}

// awaitUnadopted waits for the rest of the code's process group. macOS gives orphans to launchd.
func (f *family) awaitUnadopted() {
	for syscall.Kill(-f.leader, 0) == nil {
		time.Sleep(50 * time.Millisecond)
	}
}

func (f *family) signal(signal syscall.Signal) { _ = syscall.Kill(-f.leader, signal) }
