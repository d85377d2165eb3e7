// Package supervisor is the first process of a run inside the confinement. It starts the code, says how that ended,
// and ends what the code has left running.
//
// It gets its orders on a socket, so no argument or variable of the code shows in its command line. When the other
// side closes the socket, or dies, it ends the run.
package supervisor

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Command is the argument that makes the wrapper's program a supervisor. Its file 3 is the socket, and its file 4
// is the standard error for the code.
const Command = "supervise"

const socketFile, stderrFile = 3, 4

const (
	// grace is how long the code has to obey SIGTERM.
	grace = 250 * time.Millisecond
	// settling is how long a process may outlast the command without counting as left running.
	settling = 300 * time.Millisecond
)

// Orders say what to run.
type Orders struct {
	// Argv and Env are bytes, since JSON would change text that is not UTF-8.
	Argv, Env [][]byte
	// Linger lets what the command leaves running go on.
	Linger bool
	// Terminal means that the standard input is a terminal, which becomes the code's own.
	Terminal bool
	// OwnProcesses means that no other run's processes can be seen from here.
	OwnProcesses bool
	// MaxProcesses, if it is not 0, is a limit that the kernel enforces. It needs a user namespace of the run's own.
	MaxProcesses int
}

// A Report is one line from the supervisor. The first is empty, and says that the code may start from now on.
// The second says whether it did. If so, the last has Done.
type Report struct {
	Started bool `json:",omitempty"`
	// Fault says why the code could not be confined, and Unstartable why its program could not be run.
	Fault       string `json:",omitempty"`
	Unstartable string `json:",omitempty"`
	// Lingers means that the command has ended, and has left something running.
	Lingers bool `json:",omitempty"`
	// Done means that nothing of the run is left.
	Done bool `json:",omitempty"`
	// Status is the command's, as a shell gives it, with Lingers and with Done.
	Status int `json:",omitempty"`
}

// Main supervises one run. restrict, if it is not nil, confines the thread that starts the code.
func Main(restrict func() error) error {
	syscall.CloseOnExec(socketFile)
	syscall.CloseOnExec(stderrFile)
	socket := os.NewFile(socketFile, "socket")
	received := bufio.NewReader(socket)
	line, err := received.ReadBytes('\n')
	var orders Orders
	if err := errors.Join(err, json.Unmarshal(line, &orders)); err != nil {
		return err
	}
	report := func(r Report) { _ = json.NewEncoder(socket).Encode(r) } // nobody may be left to read it
	// Signals are for the code. One that is only handled here is not ignored there.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	report(Report{})
	leader, outcome := start(orders, restrict)
	report(outcome)
	if !outcome.Started {
		return nil
	}
	stopped := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, received)
		close(stopped)
	}()
	f := watchFamily(leader, orders.OwnProcesses)
	select {
	case <-f.leaderEnded:
		if orders.Linger && !f.endsWithin(settling) {
			report(Report{Lingers: true, Status: f.status})
			select {
			case <-f.allEnded:
			case <-stopped:
			}
		}
	case <-stopped:
	}
	f.end()
	report(Report{Done: true, Status: f.status})
	return nil
}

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
