package confine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/sdk/roots"
)

// minLandlock is the first version that can deny truncation. Linux 6.2 has it.
const minLandlock = 3

// How the inner stage stands to the network.
const (
	netShared = "shared"
	netOwn    = "own"
	netNone   = "none"
)

func landlocked() backend {
	return backend{
		name:         "landlock",
		opensProject: true,
		find: func(Config) (string, error) {
			if version, _ := ll.LandlockGetABIVersion(); version < minLandlock || auditArch() == 0 {
				return "", errors.New("it needs Linux 6.2 or later on amd64 or arm64, with Landlock enabled")
			}
			return "/proc/self/exe", nil
		},
		probe:      func(*Isolation) error { return nil },
		start:      startLandlock,
		newNetwork: func(_ *Isolation, cmd *exec.Cmd) { inNewNetwork(cmd.SysProcAttr) },
	}
}

// startLandlock starts the inner stage, which restricts itself and becomes the program.
func startLandlock(iso *Isolation, p *plan) (_ *process, err error) {
	remove, err := p.tempDir()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			remove()
		}
	}()
	ruleset, err := landlockRuleset(p.rules)
	if err = errors.Join(err, adoptOrphans()); err != nil {
		return nil, err
	}
	defer func() { _ = ruleset.Close() }()

	// The inner stage is named by an open file, which nsenter can run too.
	self, err := os.Open(iso.Program)
	if err != nil {
		return nil, err
	}
	defer func() { _ = self.Close() }()

	start := func(net string, join bool) (_ *process, err error) {
		const program = "/proc/self/fd/4"
		args, env := append([]string{Command, innerStage, net}, p.argv...), deferVariables(p.env, p.set)
		cmd := p.command(program, args, env)
		if join {
			if cmd, err = p.joiningCommand(program, args, env); err != nil {
				return nil, err
			}
		}
		cmd.ExtraFiles = []*os.File{ruleset, self}
		if net == netOwn {
			inNewNetwork(cmd.SysProcAttr)
		}
		return &process{cmd: cmd, finish: func(bool) { endOrphans(); remove() }}, cmd.Start()
	}
	if p.network || p.sharesLoopback() {
		return start(netShared, p.sharesLoopback())
	}
	// Landlock knows ports and not addresses, so a loopback of the code's own takes a namespace.
	if child, err := start(netOwn, false); err == nil {
		return child, nil
	}
	return start(netNone, false)
}

func inNewNetwork(attr *syscall.SysProcAttr) {
	attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWUSER|unix.CLONE_NEWNET, []uintptr{unix.CAP_NET_ADMIN}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
}

// landlockRuleset turns rules into Landlock's, which can only allow.
func landlockRuleset(rules []rule) (*os.File, error) {
	rules = append([]rule{{path: "/", dir: true}, {path: "/dev", access: hidden}}, rules...)
	allowed := []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"),
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
	}
	var readable func(path string, dir bool)
	readable = func(path string, dir bool) {
		if !slices.ContainsFunc(rules, func(r rule) bool { return r.access >= hidden && roots.Within(path, r.path) }) {
			allowed = append(allowed, landlock.ROFiles(path).IgnoreIfMissing())
			return
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			inner := filepath.Join(path, entry.Name())
			if dir && entry.Type()&os.ModeSymlink == 0 &&
				!slices.ContainsFunc(rules, func(r rule) bool { return r.path == inner }) {
				readable(inner, entry.IsDir())
			}
		}
	}
	for _, r := range rules {
		switch outer, _ := enclosing(rules, r.path); {
		case r.vital && outer.access.writable():
			return nil, fmt.Errorf("landlock cannot guard %s, which lies in a folder that the code may write", r.path)
		case r.access == read && !outer.access.writable():
			readable(r.path, r.dir)
		case r.access == write && r.dir:
			allowed = append(allowed, landlock.RWDirs(r.path).WithRefer())
		case r.access == write:
			allowed = append(allowed, landlock.RWFiles(r.path))
		}
	}
	// Version 6 keeps signals inside. Its rules for TCP are left out.
	config := landlock.Config{HandledAccessFS: landlock.V6.HandledAccessFS, Scoped: landlock.V6.Scoped}
	fd, _, err := config.BestEffort().NewRulesetFD(allowed...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// enterLandlock is the inner stage. Its arguments are one of the net constants
// and the program's argv, its file 3 is the ruleset, and its file 4 is its own
// program. It returns only if it fails.
func enterLandlock(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("no program was named")
	}
	const ruleset, self = 3, 4
	net, argv := args[0], args[1:]
	runtime.LockOSThread() // each restriction binds one thread, and exec keeps only this one
	if net == netOwn {
		keeper.RaiseLoopback()
	}
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		ll.LandlockRestrictSelf(ruleset, 0),
		unix.Close(ruleset),
		unix.Close(self),
		filterSockets(net != netNone),
	); err != nil {
		return 0, fmt.Errorf("%s was not run, as Landlock could not be entered: %w", argv[0], err)
	}
	return become(argv), nil
}
