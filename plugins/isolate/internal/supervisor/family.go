package supervisor

import (
	"errors"
	"syscall"
	"time"
)

// A family is the code's first process, and all that descend from it.
type family struct {
	leader       int
	ownProcesses bool
	// status may be read once leaderEnded is closed.
	status                int
	leaderEnded, allEnded chan struct{}
}

func watchFamily(leader int, ownProcesses bool) *family {
	f := &family{leader: leader, ownProcesses: ownProcesses}
	f.leaderEnded, f.allEnded = make(chan struct{}), make(chan struct{})
	go f.reap()
	return f
}

func (f *family) reap() {
	defer close(f.allEnded)
	for hasEnded := false; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			f.awaitUnadopted()
			return
		}
		if pid == f.leader && !hasEnded {
			f.status, hasEnded = ShellStatus(status), true
			close(f.leaderEnded)
		}
	}
}

// ShellStatus returns an exit status as a shell gives it.
func ShellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (f *family) endsWithin(limit time.Duration) bool {
	select {
	case <-f.allEnded:
		return true
	case <-time.After(limit):
		return false
	}
}

// end asks the family to end, then kills it, and returns when it has gone.
func (f *family) end() {
	if f.endsWithin(time.Millisecond) {
		return
	}
	f.signal(syscall.SIGTERM)
	for wait := grace; !f.endsWithin(wait); wait = 10 * time.Millisecond {
		f.signal(syscall.SIGKILL)
	}
}
