package wrapper

import (
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"

	"github.com/lds/lds/sdk/protocol/link"
)

// A Process is a wrapper that has been started. It leads a process group. Stop and Kill may be called at any time,
// and the other methods from one goroutine at a time.
type Process struct {
	cmd *exec.Cmd
	// link is nil if the wrapper is not reusable, and program is its file as that was at the start.
	link    *link.Link
	program os.FileInfo
	stopped atomic.Bool
	exited  chan struct{}
}

// Start starts a process for job. The streams stay the caller's to close.
//
// start must start cmd, and may first add to it. exited is closed when that process has ended.
func Start(job Job, streams Streams, start func(cmd *exec.Cmd, exited <-chan struct{}) error) (*Process, error) {
	cmd := exec.Command(job.Argv[0], job.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = job.Dir, job.Env, &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	if job.isReusable() {
		ours, theirs, err := link.New()
		if err != nil {
			return nil, err
		}
		defer func() { _ = theirs.Close() }()
		p.link, cmd.Stdin, cmd.Args = ours, theirs, cmd.Args[:2]
		p.program, _ = os.Stat(cmd.Path) // if it is missing, the start says so
	}
	if err := start(cmd, p.exited); err != nil {
		p.Close()
		close(p.exited)
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	if p.link != nil {
		_ = p.link.Send(job, streams[:]...) // if the process has ended already, Wait says how
	}
	return p, nil
}

// Reuse gives an idle process another job, and reports whether it could. If not, the process has been closed.
func (p *Process) Reuse(job Job, streams Streams) bool {
	// An upgrade replaces the program's file.
	now, err := os.Stat(job.Argv[0])
	isSame := err == nil && os.SameFile(now, p.program) && now.ModTime().Equal(p.program.ModTime())
	if isSame && job.isReusable() && p.link.Send(job, streams[:]...) == nil {
		return true
	}
	p.Close()
	return false
}

// Wait waits for the end of the job. If idle is set, the process goes on, and needs Reuse or Close.
func (p *Process) Wait() (status syscall.WaitStatus, idle bool) {
	if p.link != nil {
		var code uint8
		if _, err := p.link.Receive(&code); err == nil {
			status = syscall.WaitStatus(code) << 8
			if p.stopped.Load() {
				p.Close()
				return status, false
			}
			return status, true
		}
	}
	<-p.exited
	p.Close()
	return p.cmd.ProcessState.Sys().(syscall.WaitStatus), false
}

// Stop asks the process to end its job, and then to exit.
func (p *Process) Stop() {
	p.stopped.Store(true)
	if p.link != nil {
		p.link.StopSending()
	} else {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGTERM)
	}
}

// Kill kills the process group.
func (p *Process) Kill() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }

// Close lets an idle process exit. It does not wait for that.
func (p *Process) Close() {
	if p.link != nil {
		p.link.Close()
	}
}
