package supervisor

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// start starts the code, or says why not. A thread that is restricted ends afterwards.
func start(orders Orders, restrict func() error) (pid int, outcome Report) {
	defer func() {
		_ = os.Chdir("/")
		for _, stream := range orders.streams {
			_ = stream.Close()
		}
	}()
	if err := os.Chdir(orders.Dir); err != nil {
		return 0, Report{Fault: err.Error()}
	}
	runtime.LockOSThread() // for forkExec, or so that the other goroutine cannot get this thread
	if restrict == nil {
		return forkExec(orders)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err := restrict(); err != nil {
			outcome = Report{Fault: err.Error()}
			return
		}
		pid, outcome = forkExec(orders)
	}()
	<-done
	return pid, outcome
}

// forkExec must be called on a locked thread.
func forkExec(orders Orders) (int, Report) {
	restoreTimers()
	argv, env := orders.Argv, orders.Env
	_ = os.Unsetenv("PATH")
	for _, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			_ = os.Setenv("PATH", path) // for the search below
		}
	}
	program, err := exec.LookPath(argv[0])
	if failure, ok := errors.AsType[*exec.Error](err); ok && !errors.Is(err, exec.ErrDot) {
		return 0, Report{Unstartable: failure.Err.Error()}
	}
	// A session of its own keeps the code from the user's terminal, and from the supervisor's process group.
	attributes := &syscall.ProcAttr{Env: env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: orders.Terminal}}
	for _, stream := range orders.streams {
		attributes.Files = append(attributes.Files, stream.Fd())
	}
	pid, err := syscall.ForkExec(program, argv, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no first line, which a shell would run
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", program}, argv[1:]...), attributes)
	}
	if err != nil {
		return 0, Report{Unstartable: err.Error()}
	}
	return pid, Report{}
}
