package proc

import (
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// startTied starts cmd so that the kernel sends SIGTERM to its process group
// if this process dies. The host and the plugin each clean up after the other;
// this covers their being killed together.
//
// The group inherits the read end of a pipe, set to raise that signal when the
// write end, which only this process holds, is closed.
func startTied(cmd *exec.Cmd) (release func(), err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("pipe2", err)
	}
	wire := os.NewFile(uintptr(ends[0]), "tripwire")
	set := func(command, value int) { _, _ = unix.FcntlInt(wire.Fd(), command, value) }
	release = func() {
		set(unix.F_SETFL, 0)
		_ = wire.Close()
		_ = unix.Close(ends[1])
	}
	cmd.ExtraFiles = []*os.File{wire}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	set(unix.F_SETOWN, -cmd.Process.Pid)
	set(unix.F_SETSIG, int(unix.SIGTERM))
	set(unix.F_SETFL, unix.O_ASYNC)
	return release, nil
}

// relaxTimers lets the timers of the next program that this goroutine starts fire a millisecond late. It is for
// wrappers: Go's runtime wakes every 20 µs while a program is in system calls, which is a third of what they cost.
// The confining wrapper gives the code the usual precision back.
func relaxTimers() (restore func()) {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0)
	return func() {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) // 0 stands for the thread's default
		runtime.UnlockOSThread()
	}
}
