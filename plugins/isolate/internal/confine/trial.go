package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/promises"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A trial is a run for `lds doctor`, in a scratch folder. It has a project, a state folder and a cache folder there.
type trial struct {
	Dir string `json:"dir"`
	// Home, if set, is taken for the user's.
	Home string `json:"home,omitempty"`
}

func (t *trial) project() string { return filepath.Join(t.Dir, "project") }

// move points a session at the scratch folder.
func (t *trial) move(s *sdk.Session) {
	s.Root, s.LaunchRoot, s.Project, s.Owner = t.project(), t.project(), t.project(), "trial"
	s.ReservedDirs, s.StateDir, s.CacheDir = nil, filepath.Join(t.Dir, "s"), filepath.Join(t.Dir, "c")
}

// run returns what a confined program prints. The user's grants and hosts do not apply to it.
func (t trial) run(ctx context.Context, iso *Isolation, s *sdk.Session, argv ...string) (string, error) {
	bare := &Isolation{Name: iso.Name, Program: iso.Program, MaskedProc: iso.MaskedProc, Unsized: iso.Unsized}
	bare.Image = iso.Image
	if iso.Name == "container" {
		bare.Read = iso.Read // the image may get its programs from there
	}
	wrapper := spec{Isolation: bare, Trial: &t}.wrapper(s)
	cmd := exec.CommandContext(ctx, wrapper[0], append(append(wrapper[1:], "--apart", "--"), argv...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = t.project(), append(os.Environ(), promises.Marker+"=1"), time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return string(out), err
}

// tryOut tries each promise of the confinement on this machine, and compares the toolchains inside and outside.
func (iso *Isolation) tryOut(ctx context.Context, s *sdk.Session) []sdk.Check {
	if iso.Name == "container" && runtime.GOOS != "linux" {
		return []sdk.Check{{Name: promisesCheck, Status: sdk.StatusWarn, Evidence: "not tried: lds cannot run in the image"}}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	t, err := newTrial(ctx, s.CacheDir)
	defer keeper.RemoveAll(t.Dir)
	if err != nil {
		return []sdk.Check{{Name: promisesCheck, Status: sdk.StatusFail, Evidence: "cannot be tried: " + err.Error()}}
	}
	return append([]sdk.Check{iso.tryPromises(ctx, s, t)}, iso.compareVersions(ctx, s, t)...)
}

// newTrial makes the scratch folder. It is not in the temp folder, which has rules of its own.
func newTrial(ctx context.Context, parent string) (t trial, err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return t, err
	}
	if t.Dir, err = os.MkdirTemp(roots.Real(parent), "t"); err != nil {
		return t, err
	}
	if err := promises.Prepare(t.Dir); err != nil {
		return t, err
	}
	git := exec.CommandContext(ctx, "git", "init", "--quiet", "--template=", t.project())
	git.Env = []string{"PATH=" + os.Getenv("PATH")}
	if git.Run() != nil {
		return t, os.WriteFile(filepath.Join(t.project(), ".git/config"), nil, 0o600) // without git, its folder will do
	}
	return t, nil
}

const promisesCheck = "isolation's promises"

func (iso *Isolation) tryPromises(ctx context.Context, s *sdk.Session, t trial) sdk.Check {
	finding := func(status sdk.Status, text string) sdk.Check {
		return sdk.Check{Name: promisesCheck, Status: status, Evidence: text}
	}
	port, socket, closeBoth, err := listenOutside(t.Dir)
	if err != nil {
		return finding(sdk.StatusFail, "cannot be tried: "+err.Error())
	}
	defer closeBoth()
	if b, _ := iso.backend(); b.hostLoopback {
		port = "" // it makes no such promise
	}
	t.Home = filepath.Join(t.Dir, "home")
	program := ownProgram
	if iso.mounts() {
		program = mountedProgram
	}
	out, err := t.run(ctx, iso, s, program, helperCommand, promises.Command, t.Dir, port, socket, fmt.Sprint(os.Getpid()))
	if err != nil {
		return finding(sdk.StatusFail, "confined code does not run: "+err.Error())
	}
	kept, broken, lacking := promises.Judge(t.Dir, out)
	switch {
	case len(broken) > 0:
		return finding(sdk.StatusFail, "under "+iso.Name+", confined code can "+strings.Join(broken, ", ")+
			". Set another backend under [isolation], and report this")
	case len(lacking) > 0:
		return finding(sdk.StatusWarn, "all that protect you hold, but confined code cannot "+strings.Join(lacking, ", "))
	}
	return finding(sdk.StatusOK, fmt.Sprintf("all %d hold, as tried just now", kept))
}

// listenOutside serves a port and a Unix socket, which confined code must not reach.
func listenOutside(dir string) (port, socket string, closeBoth func(), err error) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", nil, err
	}
	// An address holds only about 100 bytes.
	short, socket := "", filepath.Join(dir, "socket")
	if len(socket) > 100 {
		if short, err = os.MkdirTemp("/tmp", "lds"); err != nil {
			return "", "", nil, errors.Join(err, tcp.Close())
		}
		socket = filepath.Join(short, "socket")
	}
	local, err := net.Listen("unix", socket)
	if err != nil {
		return "", "", nil, errors.Join(err, tcp.Close())
	}
	return tcp.Addr().String(), socket, func() { _, _, _ = tcp.Close(), local.Close(), os.RemoveAll(short) }, nil
}
