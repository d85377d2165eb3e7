// Package supervisor is the first process inside the confinement. It starts the code of one run after another, says
// how that ended, and ends what the code has left running.
//
// It gets its orders on a link, so no argument or variable of the code shows in its command line. When the other
// side stops sending, or dies, it ends the run and exits.
package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lds/lds/sdk/protocol/link"
)

// Command is the argument that makes the wrapper's program a supervisor. Its file 3 is the link.
const Command = "supervise"

const linkFile = 3

const (
	// grace is how long the code has to obey SIGTERM.
	grace = 250 * time.Millisecond
	// settling is how long a process may outlast the command without counting as left running.
	settling = 300 * time.Millisecond
)

// Orders say what to run. They bring the three streams of the code.
type Orders struct {
	Argv, Env []string
	Dir       string
	// Linger lets what the command leaves running go on.
	Linger bool
	// Terminal means that the standard input is a terminal, which becomes the code's own.
	Terminal bool
	// OwnProcesses means that no other run's processes can be seen from here.
	OwnProcesses bool
	// MaxProcesses, if it is not 0, is a limit that the kernel enforces. It needs a user namespace of the run's own.
	MaxProcesses int
	// Scratch are the folders that no other sandbox has, and that each run must find as they were made.
	Scratch []string

	streams []*os.File
}

// A Report is one message from the supervisor. The first on a run is empty, and says that the code
// may start from now on.
type Report struct {
	// Fault says why the code could not be confined, and Unstartable why its program could not be run.
	Fault       string
	Unstartable string
	// Lingers means that the command has ended, and has left something running.
	Lingers bool
	// Done means that nothing of the run is left.
	Done bool
	// Status is the command's, as a shell gives it, with Lingers and with Done.
	Status int
}

// IsLast reports whether no more will be said of the run.
func (r Report) IsLast() bool { return r.Done || r.Fault != "" || r.Unstartable != "" }

// Main supervises runs. restrict, if it is not nil, confines the thread that starts the code.
//
// It takes orders after the first only while the sandbox is as it was made. Otherwise it exits without an answer.
func Main(restrict func() error) error {
	file := os.NewFile(linkFile, "link")
	wrapper, err := link.Open(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	// Signals are for the code. One that is only handled here is not ignored there.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	report := func(r Report) { _ = wrapper.Send(r) } // nobody may be left to read it
	received, stopped := receive(wrapper)

	orders, ok := <-received
	if !ok {
		return nil
	}
	report(Report{})
	if err := prepare(orders); err != nil {
		report(Report{Fault: err.Error()})
		return nil
	}
	mounts, contents := readMounts(), readContents(orders.Scratch)
	for {
		report(supervise(orders, restrict, report, stopped))
		// This is not left until the next orders, since those contents take memory.
		if readContents(orders.Scratch) != contents {
			return nil
		}
		if orders, ok = <-received; !ok || mounts == "" || readMounts() != mounts {
			return nil
		}
		report(Report{})
	}
}

// receive passes on the orders that come. It closes both channels when no more will.
func receive(wrapper *link.Link) (<-chan Orders, <-chan struct{}) {
	received, stopped := make(chan Orders), make(chan struct{})
	go func() {
		defer close(received)
		defer close(stopped)
		for {
			var orders Orders
			var err error
			if orders.streams, err = wrapper.Receive(&orders); err != nil {
				return
			}
			received <- orders
		}
	}()
	return received, stopped
}

// supervise makes one run, and returns the last report on it.
func supervise(orders Orders, restrict func() error, report func(Report), stopped <-chan struct{}) Report {
	leader, failure := start(orders, restrict)
	if failure.IsLast() {
		return failure
	}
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
	return Report{Done: true, Status: f.status}
}
