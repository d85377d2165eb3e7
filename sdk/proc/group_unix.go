//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// start starts cmd as the leader of a new process group. Call release once
// it has been waited for.
func start(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return startTied(cmd)
}

func terminate(leader *os.Process) error { return unix.Kill(-leader.Pid, unix.SIGTERM) }

func kill(leader *os.Process) { _ = unix.Kill(-leader.Pid, unix.SIGKILL) }

func signalName(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
