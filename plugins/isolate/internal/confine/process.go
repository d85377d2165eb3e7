package confine

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/sdk/roots"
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
	// Once finish has returned, neverRan means that the code surely did not start,
	// and surelyRan that it did.
	neverRan, surelyRan bool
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
		Stdin: os.Stdin, Stdout: p.stdout, Stderr: p.stderr, SysProcAttr: tiedGroup(),
	}
}

// sharesLoopback reports whether the run is to join the keeper's network namespace.
func (p *plan) sharesLoopback() bool { return !p.network && p.keeper != nil && p.keeper.OwnNetwork }

// joiningCommand is like command, for a program that starts in the keeper's network namespace.
func (p *plan) joiningCommand(program string, args, env []string) (*exec.Cmd, error) {
	join, err := exec.LookPath(joinProgram)
	flags := []string{"--target", strconv.Itoa(p.keeper.PID), "--user", "--net", "--preserve-credentials", "--", program}
	return p.command(join, append(flags, args...), env), err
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

// tempDir adds a folder to the plan as the place for temporary files, for a
// backend that cannot give the code a /tmp of its own.
func (p *plan) tempDir() (remove func(), err error) {
	var dir string
	if p.keeper != nil {
		dir, remove = p.keeper.TempDir(), func() {}
	} else {
		if dir, err = os.MkdirTemp("", "lds-confined-"); err != nil {
			return nil, err
		}
		dir = roots.Real(dir)
		remove = func() { keeper.RemoveAll(dir) }
	}
	p.rules = append(p.rules, rule{path: dir, access: write, dir: true})
	p.set = append(p.set, "TMPDIR="+dir)
	return remove, nil
}
