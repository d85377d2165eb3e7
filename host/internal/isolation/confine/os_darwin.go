package confine

import (
	"errors"
	"os/exec"
	"slices"
	"syscall"
)

func bubblewrap() backend { return elsewhere("bubblewrap", "Linux") }
func landlocked() backend { return elsewhere("landlock", "Linux") }

func enterLandlock([]string) (int, error) { return 0, errors.ErrUnsupported }

func tiedGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// listeningSockets returns nothing, since the profile denies them all.
func listeningSockets() []string { return nil }

func seatbelt() backend {
	return backend{
		name:  "seatbelt",
		doubt: []int{65, 71},
		find:  func(Config) (string, error) { return exec.LookPath("/usr/bin/sandbox-exec") },
		probe: func(iso *Isolation) error {
			return try(iso.Program, seatbeltArgs(&plan{argv: []string{"/usr/bin/true"}}))
		},
		start: func(iso *Isolation, p *plan) (*process, error) {
			remove, err := p.tempDir()
			if err != nil {
				return nil, err
			}
			cmd := p.command(iso.Program, seatbeltArgs(p), slices.Concat(p.env, p.set))
			if err := cmd.Start(); err != nil {
				remove()
				return nil, err
			}
			return &process{cmd: cmd, finish: func(bool) { remove() }}, nil
		},
	}
}
