package listen

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
)

// supervise runs argv as a program of the run in folder, and returns its exit status.
func supervise(folder string, argv []string) (status int, _ error) {
	run, err := journal.Open(folder)
	if err != nil {
		return 0, err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, err
	}
	running, ended := context.WithCancel(context.Background())
	defer ended()
	writer, err := journal.NewWriter(running, run, os.Getppid(), os.Stderr)
	if err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	child, err := start(program, argv, func() {
		ended()
		_, _ = unix.Write(wake, binary.NativeEndian.AppendUint64(nil, 1))
	})
	if err != nil {
		return 0, err
	}
	_ = os.Stdin.Close() // so that a writer learns when the program has closed it
	go func() {
		for received := range signals {
			if received != unix.SIGPIPE && running.Err() == nil {
				_ = unix.Kill(-child.pid, received.(unix.Signal))
			}
		}
	}()

	if err := newListener(child.listener, writer).serve(wake); err != nil {
		writer.Remark("the command was stopped, because it could no longer be recorded for undo: %v", err)
		_ = unix.Kill(-child.pid, unix.SIGTERM)
	}
	// From here on, whatever is left of the program can change no file.
	_ = unix.Close(child.listener)
	<-running.Done()
	_ = writer.Close() // the end of the run looks at what is left in progress
	return exitAs(child.status), nil
}

// A child is the program, running.
type child struct {
	pid, listener int
	// status is set once it has ended.
	status syscall.WaitStatus
}

// start starts the program under the filter, and calls ended when it has ended.
// It leads a process group of its own, so that it gets each signal once.
func start(program string, argv []string, ended func()) (*child, error) {
	c, started := &child{}, make(chan error)
	go func() {
		// Only this thread has the filter. The runtime starts no thread from one that is locked.
		runtime.LockOSThread()
		var err error
		if c.listener, err = install(filter()); err == nil {
			c.pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{
				Env: os.Environ(), Files: []uintptr{0, 1, 2},
				Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGTERM},
			})
		}
		started <- err
		if err != nil {
			return
		}
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			_, err = syscall.Wait4(c.pid, &c.status, 0, nil)
		}
		ended()
	}()
	return c, <-started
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
