package confine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
	"github.com/lds/lds/sdk/roots"
)

func bubblewrap() backend {
	return backend{
		name: "bubblewrap",
		find: func(Config) (string, error) {
			program, err := exec.LookPath("bwrap")
			if err != nil {
				return "", errors.New("bwrap is not on PATH; " + installCommand("bubblewrap") + " installs it")
			}
			return program, nil
		},
		probe: probeBubblewrap,
		run:   runBubblewrap,
		// bwrap makes the namespaces, since some systems allow no other program to.
		newNetwork: func(iso *Isolation, cmd *exec.Cmd) {
			flags := []string{iso.Program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"}
			if !iso.MaskedProc {
				flags = append(flags, "--unshare-pid", "--as-pid-1", "--proc", "/proc")
			}
			cmd.Path, cmd.Args = iso.Program, slices.Concat(flags, []string{"--"}, cmd.Args)
		},
	}
}

// probeBubblewrap tries bwrap, and notes in iso what it must do without.
func probeBubblewrap(iso *Isolation) (first error) {
	for _, lacks := range []struct{ proc, sizes bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		iso.MaskedProc, iso.Unsized = lacks.proc, lacks.sizes
		// The one rule shows whether this bwrap has --bind-fd.
		m := mounts{iso: iso, p: &plan{rules: []rule{{path: os.DevNull, access: write}}}, firstFile: 3}
		err := m.addAll()
		if err == nil {
			err = try(iso.Program, append(m.args, "--", iso.Program, "--version"), m.files...)
		}
		closeAll(m.files)
		if err == nil {
			return nil
		}
		if first = cmp.Or(first, err); !strings.Contains(err.Error(), "proc") && !strings.Contains(err.Error(), "--size") {
			break
		}
	}
	iso.MaskedProc, iso.Unsized = false, false
	return withAdvice(first, iso.Program)
}

// appArmorSwitch is 1 where only a program with a profile may use a user namespace, as on Ubuntu 24.04.
var appArmorSwitch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

// withAdvice adds to bwrap's failure the one command that fixes it, if that is known.
func withAdvice(err error, bwrap string) error {
	setting, _ := os.ReadFile(appArmorSwitch)
	switch {
	case string(bytes.TrimSpace(setting)) == "1":
		return fmt.Errorf("%w. AppArmor forbids it user namespaces. This command allows them: "+
			"`echo 'abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }' | "+
			"sudo tee /etc/apparmor.d/bwrap && sudo systemctl reload apparmor`", err, roots.Real(bwrap))
	case exists("/.dockerenv") || exists("/run/.containerenv"):
		return fmt.Errorf("%w. This container forbids user namespaces. To allow them, start it with "+
			"`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`", err)
	}
	return err
}

// installCommand returns the command that installs a package on this machine.
func installCommand(name string) string {
	for _, command := range []string{"dnf install", "pacman -S", "zypper install", "apk add"} {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err == nil {
			return "`sudo " + command + " " + name + "`"
		}
	}
	return "`sudo apt install " + name + "`"
}

func runBubblewrap(ctx context.Context, iso *Isolation, p *plan) (ending, error) {
	p.set = slices.Concat([]string{"TMPDIR=/tmp", "PWD=" + p.dir}, goWorkFolder(p), p.set)
	run := func() (ending, error) {
		// The watchdog names the limit. The kernel's is a little higher, and holds between two of its looks.
		return p.kept.sandbox.run(ctx, p, supervisor.Orders{
			OwnProcesses: !p.sharesProcesses(), MaxProcesses: iso.MaxProcesses() + 64, Scratch: p.kept.scratch,
		})
	}
	if p.terminal {
		defer p.kept.close() // a terminal is mounted, and so needs a sandbox of its own
	} else if p.kept.fits(iso, p) {
		ended, err := run()
		if _, declined := errors.AsType[*startError](err); !declined {
			return ended, err
		}
	}
	if err := startBubblewrap(iso, p); err != nil {
		return ending{}, err
	}
	return run()
}

// startBubblewrap makes the plan's sandbox the kept one.
func startBubblewrap(iso *Isolation, p *plan) error {
	p.kept.prepare(iso, p, holdEntry)
	m := mounts{iso: iso, p: p, firstFile: firstOwnFile}
	defer func() { closeAll(m.files) }()
	if err := m.addAll(); err != nil {
		return err
	}
	// The agent's other runs can list this process, and `pkill -f` must find no path of the project in it.
	options, err := m.pass(memoryFile(strings.Join(m.args, "\x00") + "\x00"))
	if err != nil {
		return err
	}
	args := []string{"--args", options, "--", p.program, helperCommand, supervisor.Command}
	cmd := p.command(iso.Program, args)
	if p.sharesLoopback() || p.sharesProcesses() {
		if cmd, err = p.joiningCommand(iso.Program, args); err != nil {
			return err
		}
	}
	if p.terminal {
		cmd.Stdout = os.Stdout // bwrap shows that as /dev/console, so that programs can find its name
	}
	p.kept.scratch = m.scratch
	p.kept.sandbox, err = startSandbox(cmd, m.files)
	return err
}

// goWorkFolder returns the setting that keeps Go's work files in the run's own /var/tmp. No later run needs
// them, and that folder is in memory, while the shared /tmp is on disk.
func goWorkFolder(p *plan) []string {
	const dir, setting = "/var/tmp", "GOTMPDIR="
	chosen := slices.ContainsFunc(p.env, func(entry string) bool { return strings.HasPrefix(entry, setting) })
	if r := p.ruleFor(dir); chosen || r.path != dir || r.access != private {
		return nil
	}
	return []string{setting + dir}
}
