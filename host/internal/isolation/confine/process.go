package confine

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// grace is how long confined code has to obey SIGTERM. When a plugin dies, the
// wrapper itself has half a second, and must sweep in that time too.
const grace = 250 * time.Millisecond

// A process is a backend's program, running.
type process struct {
	cmd *exec.Cmd
	// groups returns the process groups to ask to stop. Nil means cmd's.
	groups func() []int
	// finish is called when cmd has ended, and returns when all that it started
	// has. stopped says that cmd did not end by itself.
	finish func(stopped bool)
	// neverRan, once finish has returned, means that the code surely did not start.
	neverRan bool
}

// withholdFiles keeps from the code every open file that the wrapper inherited,
// but the standard three. The client may have leaked any file or socket to lds.
func withholdFiles() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// command returns a command with the wrapper's streams. It gets a process group
// of its own, as code that kills its group must not take the wrapper with it.
func (p *plan) command(program string, args, env []string) *exec.Cmd {
	return &exec.Cmd{
		Path: program, Args: append([]string{program}, args...), Dir: p.dir, Env: append([]string{}, env...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: tiedGroup(),
	}
}

// wait returns the exit status, as a shell gives it, once nothing of the run is
// left. The end of ctx stops the run.
func (p *process) wait(ctx context.Context) int {
	leader, ended := p.cmd.Process.Pid, make(chan struct{})
	go func() {
		defer close(ended)
		_ = p.cmd.Wait()
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		groups := []int{leader}
		if p.groups != nil {
			groups = p.groups()
		}
		for _, group := range groups {
			_ = syscall.Kill(-group, syscall.SIGTERM)
		}
		select {
		case <-ended:
		case <-time.After(grace):
		}
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	<-ended
	status := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	p.finish(ctx.Err() != nil || status.Signaled())
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// tempDir adds a new folder to the plan as the place for temporary files, for a
// backend that cannot give the code a /tmp of its own.
func (p *plan) tempDir() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "lds-confined-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	p.rules = append(p.rules, rule{path: dir, access: write, dir: true})
	p.set = append(p.set, "TMPDIR="+dir)
	return func() {
		if os.RemoveAll(dir) == nil {
			return
		}
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			permit(path, 0o700)
			return nil
		})
		_ = os.RemoveAll(dir)
	}, nil
}
