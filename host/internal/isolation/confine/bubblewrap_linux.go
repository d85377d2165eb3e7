package confine

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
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
			return try(iso.Program, args, files...)
		},
		start: startBubblewrap,
	}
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
	cmd := p.command(iso.Program, append([]string{"--json-status-fd", strconv.Itoa(3 + len(files))}, args...), p.env)
	cmd.ExtraFiles = append(files, report)
	// bwrap would die of SIGTERM, and take the code with it unwarned. Its child leads the code's group.
	child := &process{cmd: cmd, groups: func() []int { return children(cmd.Process.Pid) }}
	child.finish = func(stopped bool) {
		endOrphans()
		said, err := io.ReadAll(io.NewSectionReader(report, 0, 4096))
		child.neverRan = !stopped && err == nil && len(said) > 0 && !bytes.Contains(said, []byte(`"exit-code"`))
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
	if p.network {
		args = append(args, "--share-net")
	}
	if os.Getuid() == 0 {
		// These go by the user's id alone, and need no capability.
		args = append(args, "--ro-bind", "/proc/sys", "/proc/sys")
	}
	for _, r := range p.rules {
		outer, _ := enclosing(p.rules, r.path)
		switch {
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
	for _, entry := range p.set {
		name, value, _ := strings.Cut(entry, "=")
		args = append(args, "--setenv", name, value)
	}
	return slices.Concat(args, []string{"--"}, p.argv), files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
