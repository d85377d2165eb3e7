package keeper

import (
	"net"
	"os"
	"os/signal"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/limits"
)

// actAsFirstProcess makes the keeper fit to be process 1 of the runs. The kernel keeps from that process only the
// signals that it has no handler for, and Go has one for each.
func actAsFirstProcess() {
	signal.Ignore(unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV,
		unix.SIGSTKFLT, unix.SIGSYS)
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	go func() {
		for range ended {
			for _, pid := range orphans() {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
			}
		}
	}()
}

// orphans returns the processes that the keeper has adopted. A run's supervisor adopts its own, so these have lost
// theirs. The programs that the keeper starts itself are in its own session.
func orphans() []int {
	own, _ := unix.Getsid(0)
	return slices.DeleteFunc(limits.Children(os.Getpid()), func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err != nil || session == own
	})
}

func endOrphans() {
	for deadline := time.Now().Add(2 * time.Second); os.Getpid() == 1 && time.Now().Before(deadline); {
		left := orphans()
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			for _, member := range append(limits.Descendants(pid), pid) {
				_ = unix.Kill(member, unix.SIGKILL)
			}
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
		time.Sleep(time.Millisecond)
	}
}

// peerPID returns the id of the process at the other end, as this process knows it.
func peerPID(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
