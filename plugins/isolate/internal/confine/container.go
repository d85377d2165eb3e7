package confine

import (
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func container() backend {
	return backend{
		name:  "container",
		doubt: []int{125, 126, 127},
		find:  findEngine,
		probe: func(iso *Isolation) error {
			// The image may get its programs from folders that the user has granted.
			set := ruleSet{rules: map[string]rule{}}
			for _, path := range iso.Read {
				set.add(rule{access: read}, path)
			}
			return try(iso.Program,
				containerArgs(iso, containerName(), os.DevNull, &plan{dir: "/", argv: []string{"true"}, rules: set.sorted()}))
		},
		start: startContainer,
	}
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

// startContainer starts the engine, and a janitor. A container is no child of
// ours, and would survive us. The janitor is outside our POSIX session, and
// removes the container unless it is told that there is no need.
func startContainer(iso *Isolation, p *plan) (*process, error) {
	variables, err := writeVariables(p.set)
	if err != nil {
		return nil, err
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
		return nil, errors.Join(err, os.Remove(variables))
	}
	cmd := p.command(iso.Program, containerArgs(iso, name, variables, p), os.Environ())
	return &process{cmd: cmd, finish: func(stopped bool) {
		if !stopped {
			fmt.Fprintln(lifeline)
		}
		_ = lifeline.Close()
		_ = janitor.Wait()
		_ = os.Remove(variables)
	}}, cmd.Start()
}

// writeVariables returns the path of a new file that holds entries for --env-file.
// As arguments anyone could list them, and in the engine's environment they could act on it.
func writeVariables(entries []string) (string, error) {
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry, "="); strings.ContainsAny(entry, "\r\n") {
			return "", fmt.Errorf("a container cannot be given the variable %q, which holds a line break", name)
		}
	}
	file, err := os.CreateTemp("", "lds-variables-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(strings.Join(entries, "\n") + "\n")
	return file.Name(), errors.Join(err, file.Close())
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
	if p.network {
		args = append(args, "--network=host")
	} else {
		args = append(args, "--network=none")
	}
	seen := slices.DeleteFunc(slices.Clone(p.rules), func(r rule) bool { return r.ambient })
	for _, r := range seen {
		outer, inside := enclosing(seen, r.path)
		switch {
		case r.access.writable():
			args = append(args, mount("type=bind", "src="+r.path, "dst="+r.path))
		case r.access == read:
			args = append(args, mount("type=bind", "src="+r.path, "dst="+r.path, "readonly"))
		case !inside || outer.access == hidden:
		case !r.dir:
			args = append(args, mount("type=bind", "src="+os.DevNull, "dst="+r.path, "readonly"))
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
const hostOnly = `PATH SHELL SSL_CERT_FILE SSL_CERT_DIR GOROOT RUSTUP_HOME NODE_PATH NVM_DIR VOLTA_HOME VIRTUAL_ENV
	PYENV_ROOT CONDA_PREFIX JAVA_HOME GEM_HOME GEM_PATH CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR`

// mount returns a --mount flag, whose value is a line of CSV.
func mount(fields ...string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields})
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}
