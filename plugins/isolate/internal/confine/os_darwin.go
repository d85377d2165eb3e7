package confine

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lds/lds/sdk/roots"
)

func bubblewrap() backend { return elsewhere("bubblewrap", "Linux") }
func landlocked() backend { return elsewhere("landlock", "Linux") }

func enterLandlock([]string) (int, error) { return 0, errors.ErrUnsupported }

func tiedGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// listeningSockets returns nothing, since the profile denies them all.
func listeningSockets() []string { return nil }

// listeningPorts returns nothing, since a run under Seatbelt shares the user's loopback.
func listeningPorts() []int { return nil }

func seatbelt() backend {
	return backend{
		name:         "seatbelt",
		doubt:        []int{65, 71},
		hostLoopback: true,
		find:         func(Config) (string, error) { return exec.LookPath("/usr/bin/sandbox-exec") },
		probe: func(iso *Isolation) error {
			return try(iso.Program, seatbeltArgs(&plan{argv: []string{"/usr/bin/true"}}))
		},
		start: func(iso *Isolation, p *plan) (*process, error) {
			remove, err := p.tempDir()
			if err != nil {
				return nil, err
			}
			p.grantUserTemp()
			cmd := p.command(iso.Program, seatbeltArgs(p), deferVariables(p.env, p.set))
			if err := cmd.Start(); err != nil {
				remove()
				return nil, err
			}
			return &process{cmd: cmd, finish: func(bool) { remove() }}, nil
		},
	}
}

// grantUserTemp opens the per-user temp folder. The programs in /usr/bin that
// stand in for git, make, cc and python3 write there, whatever TMPDIR says.
func (p *plan) grantUserTemp() {
	if dir, err := exec.Command("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").Output(); err == nil {
		// It comes first, so that the rules for paths inside it still decide.
		temp := rule{path: roots.Real(filepath.Clean(strings.TrimSpace(string(dir)))), access: write, dir: true}
		p.rules = append([]rule{temp}, p.rules...)
	}
}
