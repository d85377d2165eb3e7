package confine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

func bubblewrap() backend {
	return backend{
		name:  "bubblewrap",
		doubt: []int{1},
		find: func(Config) (string, error) {
			program, err := exec.LookPath("bwrap")
			if err != nil {
				return "", errors.New("bwrap is not on PATH; install the package bubblewrap")
			}
			return program, nil
		},
		probe: func(iso *Isolation) error {
			// The one rule shows whether this bwrap has --bind-fd.
			args, files, err := bubblewrapArgs(
				&plan{dir: "/", argv: []string{iso.Program, "--version"}, rules: []rule{{path: os.DevNull, access: write}}},
			)
			defer closeAll(files)
			if err != nil {
				return err
			}
			return withAppArmorAdvice(try(iso.Program, args, files...), iso.Program)
		},
		start: startBubblewrap,
		// bwrap makes the namespace, since some systems allow no other program to.
		newNetwork: func(iso *Isolation, cmd *exec.Cmd) {
			flags := []string{iso.Program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "--"}
			cmd.Path, cmd.Args = iso.Program, append(flags, cmd.Args...)
		},
	}
}

// appArmorSwitch is 1 where only a program with a profile may use a user namespace, as on Ubuntu 24.04.
var appArmorSwitch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

func withAppArmorAdvice(err error, bwrap string) error {
	if setting, _ := os.ReadFile(appArmorSwitch); err == nil || string(bytes.TrimSpace(setting)) != "1" {
		return err
	}
	return fmt.Errorf("%w. AppArmor forbids it user namespaces. To allow them, write "+
		"`abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }` to /etc/apparmor.d/bwrap, "+
		"and run `sudo systemctl reload apparmor`", err, roots.Real(bwrap))
}

func startBubblewrap(iso *Isolation, p *plan) (*process, error) {
	args, files, err := bubblewrapArgs(p)
	defer closeAll(files)
	if err = errors.Join(err, adoptOrphans()); err != nil {
		return nil, err
	}
	// bwrap reports an exit code here only if the code was started. The code cannot reach the file.
	report, err := memoryFile()
	if err != nil {
		return nil, err
	}
	args = append([]string{"--json-status-fd", strconv.Itoa(3 + len(files))}, args...)
	cmd := p.command(iso.Program, args, p.env)
	if p.sharesLoopback() {
		if cmd, err = p.joiningCommand(iso.Program, args, p.env); err != nil {
			return nil, err
		}
	}
	cmd.ExtraFiles = append(files, report)
	// bwrap would die of SIGTERM, and take the code with it unwarned. Its child leads the code's group.
	child := &process{cmd: cmd, groups: func() []int { return children(cmd.Process.Pid) }}
	child.finish = func(stopped bool) {
		endOrphans()
		said, err := io.ReadAll(io.NewSectionReader(report, 0, 4096))
		child.surelyRan = bytes.Contains(said, []byte(`"exit-code"`))
		child.neverRan = !stopped && err == nil && len(said) > 0 && !child.surelyRan
		_ = report.Close()
	}
	return child, cmd.Start()
}

// bubblewrapArgs returns the arguments of bwrap, and the files that it must inherit.
func bubblewrapArgs(p *plan) (args []string, files []*os.File, _ error) {
	args = []string{
		"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", p.dir, "--setenv", "TMPDIR", "/tmp",
	}
	if p.network || p.sharesLoopback() {
		args = append(args, "--share-net")
	}
	if os.Getuid() == 0 {
		// These go by the user's id alone, and need no capability.
		args = append(args, "--ro-bind", "/proc/sys", "/proc/sys")
	}
	for _, r := range p.rules {
		outer, _ := enclosing(p.rules, r.path)
		switch {
		case r.path == "/tmp" && r.access == private && p.keeper != nil:
			file, err := openPath(p.keeper.TempDir())
			if err != nil {
				return nil, files, err
			}
			args, files = append(args, "--bind-fd", strconv.Itoa(3+len(files)), "/tmp"), append(files, file)
			for _, dir := range clearMountPoints(p) {
				args = append(args, "--tmpfs", dir)
			}
		case r.access == hidden && (outer.access == hidden || outer.access == private):
		case r.access == read && outer.access == read:
		case r.access == private:
			args = append(args, "--tmpfs", r.path)
		case r.access == hidden && r.dir:
			args = append(args, "--perms", "0500", "--tmpfs", r.path)
		case r.access == hidden:
			args = append(args, "--ro-bind", os.DevNull, r.path)
		default:
			file, err := openPath(r.path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, files, err
			}
			bind := "--ro-bind-fd"
			if r.access.writable() {
				bind = "--bind-fd"
			}
			args, files = append(args, bind, strconv.Itoa(3+len(files)), r.path), append(files, file)
		}
	}
	variables, err := variableArgs(append(goWorkFolder(p), p.set...))
	if err != nil {
		return nil, files, err
	}
	args, files = append(args, "--args", strconv.Itoa(3+len(files))), append(files, variables)
	return slices.Concat(args, []string{"--"}, p.argv), files, nil
}

// variableArgs returns a file of the arguments that set variables. On the command line anyone could list them.
func variableArgs(entries []string) (*os.File, error) {
	file, err := memoryFile()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		text.WriteString("--setenv\x00" + name + "\x00" + value + "\x00")
	}
	if _, err := file.WriteAt(text.Bytes(), 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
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

// clearMountPoints prepares the shared temp folder for the rules whose paths are in
// /tmp. bwrap would follow a link that an earlier run has left in the way. It
// returns the folders to cover, so that no mount point lies deeper in the shared one.
func clearMountPoints(p *plan) (covered []string) {
	for _, r := range p.rules {
		inside, ok := strings.CutPrefix(r.path, "/tmp/")
		if !ok || r.access == hidden && p.ruleFor(filepath.Dir(r.path)).path == "/tmp" {
			continue
		}
		name, _, deeper := strings.Cut(inside, "/")
		point := filepath.Join(p.keeper.TempDir(), name)
		if info, err := os.Lstat(point); err == nil && !info.IsDir() && (deeper || r.dir || !info.Mode().IsRegular()) {
			_ = os.Remove(point)
		}
		if dir := "/tmp/" + name; deeper && p.ruleFor(dir).path == "/tmp" && !slices.Contains(covered, dir) {
			covered = append(covered, dir)
		}
	}
	return covered
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
