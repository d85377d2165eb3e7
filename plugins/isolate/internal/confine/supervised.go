package confine

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
	"github.com/lds/lds/sdk/clip"
)

// supervisorGrace is how long a supervisor has to end its run, before it is killed with it.
const supervisorGrace = 2 * time.Second

// firstOwnFile is the number that the first of a backend's own files gets. The supervisor's two come before it.
const firstOwnFile = 5

// supervise runs cmd, which must lead to a supervisor, until nothing of the run is left. cmd inherits files.
// The end of ctx stops the run.
func (p *plan) supervise(
	ctx context.Context, cmd *exec.Cmd, orders supervisor.Orders, files ...*os.File,
) (ended ending, err error) {
	link, theirs, err := socketPair()
	if err != nil {
		return ended, err
	}
	defer func() { _ = link.Close() }()
	// What the backend itself prints is kept apart from what the code does.
	said := clip.NewBuffer(4 << 10)
	cmd.Stderr, cmd.WaitDelay = said, lastOutput
	cmd.ExtraFiles = append([]*os.File{theirs, p.stderr}, files...)
	endOrphans, err := adoptOrphans()
	err = errors.Join(err, cmd.Start(), theirs.Close())
	if cmd.Process == nil {
		return ended, err
	}
	p.began(cmd.Process.Pid)
	orders.Argv, orders.Env = toBytes(p.argv), toBytes(p.environ(p.env))
	orders.Linger, orders.Terminal = p.lingers != nil, p.terminal
	go func() { _ = json.NewEncoder(link).Encode(orders) }() // a supervisor that gets none reports nothing
	defer context.AfterFunc(ctx, func() {
		_ = link.CloseWrite()
		_ = link.SetReadDeadline(time.Now().Add(supervisorGrace))
	})()

	last, heard := p.listen(link)
	if !last.Done && last.Unstartable == "" && (heard || ctx.Err() != nil) {
		killFamily(cmd.Process.Pid)
		if p.sharesProcesses() {
			defer p.keeper.EndOrphans()
		}
		last.Status = 128 + int(syscall.SIGKILL)
	}
	_ = cmd.Wait()
	endOrphans()
	switch {
	case !heard && ctx.Err() == nil:
		return ended, &startError{strings.Join(strings.Fields(said.String()), " ")}
	case last.Fault != "":
		return ended, errors.New(last.Fault)
	}
	return ending{status: last.Status, unstartable: last.Unstartable}, nil
}

// listen returns the supervisor's last report, and whether there was one.
func (p *plan) listen(link io.Reader) (last supervisor.Report, heard bool) {
	for reports := json.NewDecoder(link); !last.Done; heard = true {
		var next supervisor.Report
		if reports.Decode(&next) != nil {
			break
		}
		if next.Lingers && p.lingers != nil {
			p.lingers(next.Status)
		}
		last = next
	}
	return last, heard
}

// A startError is a backend's failure before the code could start. So it is safe to try again.
type startError struct{ said string }

func (e *startError) Error() string { return "the backend did not start: " + e.said }

func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket")
	defer func() { _ = ours.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

func toBytes(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}
