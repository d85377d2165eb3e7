package confine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/plugins/isolate/internal/supervisor"
)

func container() backend {
	return backend{
		name:  "container",
		find:  findEngine,
		probe: probeContainer,
		run:   runContainer,
	}
}

func probeContainer(iso *Isolation) error {
	// The image may get its programs from folders that the user has granted.
	set := newRuleSet("")
	for _, path := range iso.Read {
		set.add(rule{access: read}, path)
	}
	return try(iso.Program,
		containerArgs(iso, containerName(), os.DevNull, &plan{dir: "/", argv: []string{"true"}, rules: set.sorted()}))
}

func findEngine(c Config) (string, error) {
	if c.Image == "" {
		return "", errors.New("no image is set")
	}
	engines := []string{"podman", "docker"}
	if c.Engine != "" {
		engines = []string{c.Engine}
	}
	for _, engine := range engines {
		if program, err := exec.LookPath(engine); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("PATH has no %s", strings.Join(engines, " or "))
}

func containerName() string { return "lds-" + strings.ToLower(rand.Text()) }

func (iso *Isolation) podman() bool { return filepath.Base(iso.Program) == "podman" }

// runContainer runs the engine, and a janitor. A container is no child of
// ours, and would survive us. The janitor is outside our POSIX session, and
// removes the container unless it is told that there is no need.
func runContainer(ctx context.Context, iso *Isolation, p *plan) (ending, error) {
	scratch, err := os.MkdirTemp("", "lds-container-")
	if err != nil {
		return ending{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	variables := filepath.Join(scratch, "variables")
	if err := errors.Join(writeVariables(variables, p.environ(nil)), writeStubs(scratch, p)); err != nil {
		return ending{}, err
	}
	name := containerName()
	remove := []string{iso.Program, "rm", "--force"}
	if iso.podman() {
		remove = append(remove, "--time=0")
	}
	// A second try catches a container that was still being made.
	janitor := exec.Command("/bin/sh",
		slices.Concat([]string{"-c", `read -r _ && exit; "$@"; exec "$@"`, "janitor"}, remove, []string{name})...)
	janitor.Dir, janitor.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return ending{}, err
	}
	cmd := p.command(iso.Program, containerArgs(iso, name, variables, p))
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Environ(), os.Stdin, p.stdout, p.stderr
	status, stopped, err := runEngine(ctx, cmd)
	if !stopped {
		fmt.Fprintln(lifeline)
	}
	_ = lifeline.Close()
	_ = janitor.Wait()
	// By these statuses the engine may be saying that it could not start.
	if err == nil && !stopped && status >= 125 && status <= 127 {
		err = probeContainer(iso)
	}
	return ending{status: status}, err
}

// runEngine returns the engine's exit status, and whether it did not end by itself.
func runEngine(ctx context.Context, cmd *exec.Cmd) (status int, stopped bool, _ error) {
	if err := cmd.Start(); err != nil {
		return 0, false, err
	}
	defer context.AfterFunc(ctx, func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		time.AfterFunc(250*time.Millisecond, func() { _ = cmd.Process.Kill() })
	})()
	_ = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	ended := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return supervisor.ShellStatus(ended), ctx.Err() != nil || ended.Signaled(), nil
}

// writeStubs gives each hidden file a source in dir to stand in for it.
func writeStubs(dir string, p *plan) error {
	for i, r := range p.rules {
		if outer, _ := enclosing(p.rules, r.path); r.access == hidden && !r.dir && !outer.access.hides() {
			p.rules[i].source = filepath.Join(dir, strconv.Itoa(i))
			if err := os.WriteFile(p.rules[i].source, []byte(stubFor(r.path)), 0o444); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeVariables writes entries for --env-file.
// As arguments anyone could list them, and in the engine's environment they could act on it.
func writeVariables(path string, entries []string) error {
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry, "="); strings.ContainsAny(entry, "\r\n") {
			return fmt.Errorf("a container cannot be given the variable %q, which holds a line break", name)
		}
	}
	return os.WriteFile(path, []byte(strings.Join(entries, "\n")+"\n"), 0o600)
}

// containerArgs returns the engine's arguments. Folders keep their paths in the
// container, so that paths in arguments and in messages hold on both sides.
func containerArgs(iso *Isolation, name, variables string, p *plan) []string {
	args := []string{
		"run", "--rm", "--interactive", "--name=" + name, "--pull=never", "--log-driver=none", "--read-only",
		"--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable",
		"--workdir=" + p.dir, "--entrypoint=",
	}
	if p.keeper != nil {
		args = append(args, mount("type=bind", "src="+p.keeper.TempDir(), "dst=/tmp"))
	} else {
		args = append(args, "--tmpfs=/tmp:exec,mode=1777")
	}
	if iso.podman() {
		// The container's root is the user who runs podman.
		args = append(args, "--user=0:0", "--http-proxy=false")
	} else {
		args = append(args, fmt.Sprintf("--user=%d:%d", os.Getuid(), os.Getgid()))
	}
	// Not every engine can enforce these, so they have no default here.
	if iso.MemoryMB > 0 {
		args = append(args, fmt.Sprintf("--memory=%dm", iso.MemoryMB))
	}
	if iso.Processes > 0 {
		args = append(args, fmt.Sprintf("--pids-limit=%d", iso.Processes))
	}
	if p.terminal {
		args = append(args, "--tty")
	}
	if p.network {
		args = append(args, "--network=host")
	} else {
		args = append(args, "--network=none")
	}
	seen := slices.DeleteFunc(slices.Clone(p.rules), func(r rule) bool { return r.ambient })
	for _, r := range seen {
		outer, inside := enclosing(seen, r.path)
		switch {
		case r.access.writable() || r.access == private && r.source != "":
			args = append(args, mount("type=bind", "src="+cmp.Or(r.source, r.path), "dst="+r.path))
		case r.access == read || r.source != "" && inside:
			args = append(args, mount("type=bind", "src="+cmp.Or(r.source, r.path), "dst="+r.path, "readonly"))
		case !inside || !r.dir || r.access == hidden && outer.access.hides():
		case iso.podman():
			// It would otherwise fill the new folder with what that covers.
			args = append(args, mount("type=tmpfs", "dst="+r.path, "notmpcopyup"))
		default:
			args = append(args, mount("type=tmpfs", "dst="+r.path))
		}
	}
	for _, entry := range p.env {
		// The engine takes a value from its own environment, which keeps it out of the process list.
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(strings.Fields(hostOnly), name) {
			args = append(args, "--env="+name)
		}
	}
	return slices.Concat(args, []string{"--env-file=" + variables, iso.Image}, p.argv)
}

// hostOnly names the variables that say where the host's programs are. An image has its own.
const hostOnly = `PATH HOME SHELL SSL_CERT_FILE SSL_CERT_DIR GOROOT RUSTUP_HOME NODE_PATH NVM_DIR VOLTA_HOME VIRTUAL_ENV
	PYENV_ROOT CONDA_PREFIX JAVA_HOME GEM_HOME GEM_PATH CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR`

// mount returns a --mount flag, whose value is a line of CSV.
func mount(fields ...string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields})
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}
