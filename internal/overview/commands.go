package overview

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/sdk/roots"
)

// ErrNoCommand means that no installed plugin has a command.
var ErrNoCommand = errors.New("the plugin for this is not installed")

// Ask runs a command of lds in the project, with --json, and returns what it prints.
func Ask[T any](ctx context.Context, p Project, command string, args ...string) (answer T, _ error) {
	cmd := exec.CommandContext(ctx, p.HostPath, slices.Concat([]string{"--log-level=off", command, "--json"}, args)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = p.Root, &stderr, 5*time.Second
	cmd.Env = append(cmd.Environ(), "LDS_ROOT="+p.Root)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	out, err := cmd.Output()
	switch said := strings.TrimPrefix(strings.TrimSpace(stderr.String()), "error: "); {
	case err != nil && strings.HasPrefix(said, "unknown command"):
		return answer, fmt.Errorf("`lds %s`: %w", command, ErrNoCommand)
	case err != nil && said != "":
		return answer, errors.New(said)
	case err != nil:
		return answer, fmt.Errorf("`lds %s` failed: %w", command, err)
	}
	return answer, json.Unmarshal(out, &answer)
}

// IsRepository reports whether the project is in a git repository.
func (p Project) IsRepository() bool {
	_, ok := roots.FindCheckout(p.Root)
	return ok && p.Root != ""
}

func checkoutsOf(agent agents.Agent, all []reports.Checkout) (own []reports.Checkout) {
	var home *reports.Checkout
	for i, checkout := range all {
		if checkout.IsOwnedBy(agent.Name) {
			own = append(own, checkout)
		}
		if roots.Within(checkout.Path, agent.Root) && (home == nil || len(checkout.Path) > len(home.Path)) {
			home = &all[i]
		}
	}
	if home != nil && !home.IsOwnedBy(agent.Name) && (own == nil || !home.Main) {
		own = append(own, *home)
	}
	return own
}
