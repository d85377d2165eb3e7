package listen

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk/protocol/wrapper"
)

// A recorder runs the programs of one run after another.
type recorder struct {
	// idle is the confining wrapper of the last run, if that is waiting for another. Nobody answers its
	// stopped calls meanwhile, so it can change no file.
	idle *child
}

// A child is a process that was started under the filter.
type child struct {
	*wrapper.Process
	// listener is the descriptor on which its stopped calls arrive, and those of its descendants.
	listener int
}

// record runs argv as a program of the run in folder, and returns its exit status. The end of ctx stops it.
func (r *recorder) record(ctx context.Context, folder string, argv []string) (int, error) {
	run, err := journal.Open(folder)
	if err != nil {
		return 0, err
	}
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(wake) }()
	running, ended := context.WithCancel(context.Background())
	defer ended()
	writer, err := journal.NewWriter(running, run, os.Getppid(), os.Stderr)
	if err != nil {
		return 0, err
	}
	c, err := r.start(argv)
	if err != nil {
		return 0, errors.Join(err, writer.Close())
	}
	_ = wrapper.Release(0) // so that a writer learns when the program has closed it
	defer context.AfterFunc(ctx, c.Stop)()
	var status syscall.WaitStatus
	var isIdle bool
	var waiting sync.WaitGroup
	waiting.Go(func() {
		status, isIdle = c.Wait()
		ended()
		_, _ = unix.Write(wake, binary.NativeEndian.AppendUint64(nil, 1))
	})

	// Once the listener is closed, whatever is left of the program can change no file.
	closeListener := sync.OnceFunc(func() { _ = unix.Close(c.listener) })
	if err = newListener(c.listener, writer).serve(wake); err != nil {
		writer.Remark("the command was stopped, because it could no longer be recorded for undo: %v", err)
		c.Stop()
		closeListener()
	}
	waiting.Wait()
	if isIdle && err == nil {
		r.idle = c
	} else {
		closeListener()
	}
	_ = writer.Close() // the end of the run looks at what is left in progress
	return exitAs(status), nil
}

// start gives argv, with this process's streams, variables and folder, to the idle child or else to a new one.
func (r *recorder) start(argv []string) (*child, error) {
	dir, err := syscall.Getwd()
	if err != nil {
		return nil, err
	}
	job := wrapper.Job{Argv: argv, Env: os.Environ(), Dir: dir}
	streams := wrapper.Streams{os.Stdin, os.Stdout, os.Stderr}
	if idle := r.idle; idle != nil {
		r.idle = nil
		if idle.Reuse(job, streams) {
			return idle, nil
		}
		_ = unix.Close(idle.listener)
	}
	c := new(child)
	c.Process, err = wrapper.Start(job, streams, c.startFiltered)
	return c, err
}

// startFiltered starts cmd under the filter, from a thread that ends when cmd does.
func (c *child) startFiltered(cmd *exec.Cmd, exited <-chan struct{}) error {
	cmd.SysProcAttr.Pdeathsig = unix.SIGTERM
	started := make(chan error)
	go onOwnThread(func() {
		var err error
		if c.listener, err = install(filter()); err != nil {
			started <- err
			return
		}
		if err = cmd.Start(); err != nil {
			_ = unix.Close(c.listener)
		}
		started <- err
		<-exited
	})
	return <-started
}

// exitAs returns the exit status that stands for status. If that is one of the
// usual signals for ending a program, this process ends by it too.
func exitAs(status syscall.WaitStatus) int {
	if !status.Signaled() {
		return status.ExitStatus()
	}
	if by := status.Signal(); slices.Contains([]unix.Signal{unix.SIGKILL, unix.SIGTERM, unix.SIGINT, unix.SIGHUP}, by) {
		signal.Reset(by)
		_ = unix.Kill(os.Getpid(), by)
		time.Sleep(time.Second)
	}
	return 128 + int(status.Signal())
}
