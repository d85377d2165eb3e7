package confine

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/sdk/roots"
)

// An ending is how the code ended.
type ending struct {
	// status is the exit status, as a shell gives it.
	status int
	// unstartable says why the program could not be run, if it could not.
	unstartable string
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

// command returns a backend's command. It gets a session of its own, so that it outlasts a wrapper that is killed,
// and can end the run.
func (p *plan) command(program string, args []string) *exec.Cmd {
	return &exec.Cmd{
		Path: program, Args: append([]string{program}, args...), Dir: "/", Env: append([]string{}, p.env...),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// sharesLoopback reports whether the run is to join the keeper's network namespace.
func (p *plan) sharesLoopback() bool { return !p.network && p.keeper != nil && p.keeper.OwnNetwork }

// sharesProcesses reports whether the run is to join the keeper's namespace of processes.
func (p *plan) sharesProcesses() bool {
	return !p.ownProcesses && p.keeper != nil && p.keeper.OwnProcesses
}

// joiningCommand is like command, for a program that starts in the keeper's namespaces.
func (p *plan) joiningCommand(program string, args []string) (*exec.Cmd, error) {
	join, err := exec.LookPath(joinProgram)
	flags := []string{"--target", strconv.Itoa(p.keeper.PID), "--user", "--preserve-credentials"}
	if p.sharesLoopback() {
		flags = append(flags, "--net")
	}
	if p.sharesProcesses() {
		flags = append(flags, "--pid", "--mount") // the keeper's /proc is the one that lists those processes
	}
	return p.command(join, slices.Concat(flags, []string{"--", program}, args)), err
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
	p.set = append(p.set, "TMPDIR="+dir, "TMPPREFIX="+dir+"/zsh")
	p.javaOptions = append(p.javaOptions, "-Djava.io.tmpdir="+dir)
	return remove, nil
}
