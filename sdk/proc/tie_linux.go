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

// usualTimers gives the next program that this goroutine starts the kernel's usual precision of timers.
// The host starts plugins with less, and wrappers keep that.
func usualTimers() (restore func()) {
	runtime.LockOSThread()
	own, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(50*time.Microsecond), 0, 0, 0)
	return func() {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(own), 0, 0, 0)
		runtime.UnlockOSThread()
	}
}
