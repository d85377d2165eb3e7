package confine

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol/link"
)

// supervisorGrace is how long a supervisor has to end its run, or an idle one to answer, before it is killed.
const supervisorGrace = 2 * time.Second

// firstOwnFile is the number that the first of a backend's own files gets. The supervisor's link comes before it.
const firstOwnFile = 4

// A sandbox is a backend's process, with a supervisor inside it.
type sandbox struct {
	cmd  *exec.Cmd
	link *link.Link
	// said is what the backend itself prints, which is kept apart from what the code does.
	said       *clip.Buffer
	endOrphans func()
	// exited is closed when the backend's process has ended.
	exited chan struct{}
	hasRun bool
}

// supervise makes one run in cmd, which must lead to a supervisor, and inherits files.
func (p *plan) supervise(ctx context.Context, cmd *exec.Cmd, files ...*os.File) (ending, error) {
	p.kept.close()
	s, err := startSandbox(cmd, files)
	if err != nil {
		return ending{}, err
	}
	defer s.close()
	return s.run(ctx, p, supervisor.Orders{})
}

func startSandbox(cmd *exec.Cmd, files []*os.File) (*sandbox, error) {
	ours, theirs, err := link.New()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	s := &sandbox{cmd: cmd, link: ours, said: clip.NewBuffer(4 << 10), exited: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay, cmd.ExtraFiles = s.said, lastOutput, append([]*os.File{theirs}, files...)
	s.endOrphans, err = adoptOrphans()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		ours.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

// isWhole reports whether the backend's process still runs. Without it, the watchdog would find none of the code's.
func (s *sandbox) isWhole() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// run runs the plan's code until nothing of it is left. The end of ctx stops the run. The sandbox is then closed,
// as it is if its supervisor has failed.
func (s *sandbox) run(ctx context.Context, p *plan, orders supervisor.Orders) (ending, error) {
	orders.Argv, orders.Env, orders.Dir = p.argv, p.environ(p.env), p.dir
	orders.Linger, orders.Terminal = p.lingers != nil, p.terminal
	ended := make(chan struct{})
	keepGoing := context.AfterFunc(ctx, func() {
		s.link.StopSending()
		s.killUnless(ended)
	})
	heard := s.order(orders, p)
	var last supervisor.Report
	if heard {
		p.began(s.cmd.Process.Pid)
		last = s.listen(p)
	}
	close(ended)
	stopped := !keepGoing()
	s.hasRun = true
	if !last.IsLast() && (heard || stopped) {
		s.kill()
		if p.sharesProcesses() {
			defer p.keeper.EndOrphans()
		}
		last.Status = 128 + int(syscall.SIGKILL)
	}
	if stopped || !last.IsLast() {
		s.close()
	}
	switch {
	case !heard && !stopped:
		return ending{}, &startError{strings.Join(strings.Fields(s.said.String()), " ")}
	case last.Fault != "":
		return ending{}, errors.New(last.Fault)
	}
	return ending{status: last.Status, unstartable: last.Unstartable}, nil
}

// order sends the orders, and reports whether the supervisor has taken them. If not, the code has not started.
func (s *sandbox) order(orders supervisor.Orders, p *plan) bool {
	answered := make(chan struct{})
	defer close(answered)
	if s.hasRun {
		go s.killUnless(answered) // another run may have sent it SIGSTOP
	}
	_ = s.link.Send(orders, os.Stdin, p.stdout, p.stderr) // a supervisor that gets none reports nothing
	_, err := s.link.Receive(new(supervisor.Report))
	return err == nil
}

func (s *sandbox) kill() {
	if s.isWhole() {
		killFamily(s.cmd.Process.Pid)
	}
}

// killUnless kills the sandbox, unless done is closed within the supervisor's grace.
func (s *sandbox) killUnless(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(supervisorGrace):
		s.kill()
	}
}

// listen returns the supervisor's last report on a run.
func (s *sandbox) listen(p *plan) (last supervisor.Report) {
	for !last.IsLast() {
		var next supervisor.Report
		if _, err := s.link.Receive(&next); err != nil {
			break
		}
		if next.Lingers && p.lingers != nil {
			p.lingers(next.Status)
		}
		last = next
	}
	return last
}

// close returns when nothing of the sandbox is left. It may be called again.
func (s *sandbox) close() {
	s.link.Close()
	s.killUnless(s.exited)
	<-s.exited
	s.endOrphans()
	s.endOrphans = func() {}
}

// A startError is a backend's failure before the code could start. So it is safe to try again.
type startError struct{ said string }

func (e *startError) Error() string { return "the backend did not start: " + e.said }
