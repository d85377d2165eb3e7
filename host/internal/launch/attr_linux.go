package launch

import (
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// processAttr makes a plugin the leader of its own POSIX session, by which its
// descendants can be found, and wakes it if it is stopped when the host dies.
func processAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGCONT}
}

// relaxTimers lets the timers of the host, and of the plugins that it starts from now on, fire a millisecond late.
// Go's runtime otherwise wakes every 20 µs while a program is in system calls, which is much of what a short call
// costs. Package proc and the confining wrapper give programs the usual precision back.
var relaxTimers = sync.OnceFunc(func() {
	// This fails in a host that was built with cgo, which is then only slower.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0)
})
