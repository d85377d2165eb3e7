package supervisor

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/limits"
)

// prepare makes this process the parent of each orphan of the code, and sets the limits that the code inherits.
func prepare(orders Orders) error {
	// If memory runs out between two looks of the watchdog, the kernel should pick the code.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("800"), 0)
	var limit unix.Rlimit
	if orders.MaxProcesses > 0 && unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		most := min(limit.Max, uint64(orders.MaxProcesses))
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}) // the watchdog counts too
	}
	// The code must not be able to trace this process, which Landlock does not restrict, and which later runs rely on.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// restoreTimers gives this thread's timers the kernel's usual precision. The host starts plugins with less.
func restoreTimers() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(50*time.Microsecond), 0, 0, 0) }

// awaitUnadopted returns at once, since every orphan is adopted.
func (*family) awaitUnadopted() {}

func (f *family) signal(signal syscall.Signal) {
	// With processes of its own, the run may have a /proc that numbers them differently.
	if f.ownProcesses && os.Getpid() == 1 {
		_ = syscall.Kill(-1, signal)
		return
	}
	for _, pid := range limits.Descendants(os.Getpid()) {
		_ = syscall.Kill(pid, signal)
	}
	select {
	case <-f.leaderEnded:
	default:
		_ = syscall.Kill(-f.leader, signal) // for a kernel that does not list children
	}
}
