package launch

import "syscall"

// processAttr makes a plugin the leader of its own POSIX session, by which its
// descendants can be found, and wakes it if it is stopped when the host dies.
func processAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGCONT}
}
