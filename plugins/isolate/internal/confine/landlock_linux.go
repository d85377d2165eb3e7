package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
)

// minLandlock is the first version that can deny truncation. Linux 6.2 has it.
const minLandlock = 3

// How a run under Landlock stands to the network.
const (
	netShared = "shared"
	netNone   = "none"
)

func landlocked() backend {
	return backend{
		name: "landlock",
		limitations: "commands can add and remove files at the top of a worktree, but not at that of the main checkout, " +
			"and have no Unix sockets",
		find: func(Config) (string, error) {
			if version, _ := ll.LandlockGetABIVersion(); version < minLandlock || auditArch() == 0 {
				return "", errors.New("it needs Linux 6.2 or later on amd64 or arm64, with Landlock enabled")
			}
			return ownProgram, nil
		},
		probe: func(*Isolation) error { return nil },
		run:   runLandlock,
		newNetwork: func(_ *Isolation, cmd *exec.Cmd) {
			attr := cmd.SysProcAttr
			attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWUSER|unix.CLONE_NEWNET, []uintptr{unix.CAP_NET_ADMIN}
			attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
			attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		},
	}
}

func runLandlock(ctx context.Context, iso *Isolation, p *plan) (ending, error) {
	remove, err := p.tempDir()
	if err != nil {
		return ending{}, err
	}
	defer remove()
	if p.isOpenWorktree() {
		release, err := p.guardGitFile()
		if err != nil {
			return ending{}, err
		}
		defer release()
	}
	ruleset, err := p.landlockRuleset()
	if err != nil {
		return ending{}, err
	}
	defer func() { _ = ruleset.Close() }()

	// Landlock knows ports and not addresses, so a loopback of the code's own takes a namespace.
	net := netShared
	if !p.network && !p.sharesLoopback() {
		net, p.noSockets = netNone, true
	}
	args := []string{helperCommand, supervisor.Command, net}
	cmd := p.command(iso.Program, args)
	if p.sharesLoopback() {
		if cmd, err = p.joiningCommand(iso.Program, args); err != nil {
			return ending{}, err
		}
	}
	return p.supervise(ctx, cmd, ruleset)
}

// enterLandlock returns the function that confines the thread from which a supervisor starts the code.
// net is one of the net constants, and the supervisor's first own file is the ruleset.
func enterLandlock(net string) func() error {
	return func() error {
		var none [2]unix.CapUserData
		err := errors.Join(
			unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
			unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
			ll.LandlockRestrictSelf(firstOwnFile, 0),
			unix.Close(firstOwnFile),
			filterSockets(net == netShared),
		)
		if err != nil {
			return fmt.Errorf("it could not enter Landlock: %w", err)
		}
		return nil
	}
}
