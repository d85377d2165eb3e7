//go:build unix

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup makes a program the leader of a new process group.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// ownTerminal does that too, and makes its standard input its controlling terminal.
func ownTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true, Setctty: true} }

func terminate(leader *os.Process) error { return unix.Kill(-leader.Pid, unix.SIGTERM) }

func kill(leader *os.Process) { _ = unix.Kill(-leader.Pid, unix.SIGKILL) }

func signalName(status syscall.WaitStatus) string {
	if status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
