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

// A Repository is what `lds worktrees` reports.
type Repository struct {
	Worktrees []Checkout `json:"worktrees"`
	// Queue has the work that waits to land, oldest first.
	Queue []Queued `json:"queue"`
}

// A Checkout is the main checkout, or a worktree.
type Checkout struct {
	Path string `json:"path"`
	Main bool   `json:"main"`
	// Branch is empty if HEAD is detached, and Owner if no agent has claimed it.
	Branch      string    `json:"branch"`
	Target      string    `json:"target"`
	Owner       string    `json:"owner"`
	Committed   []string  `json:"committed"`
	Uncommitted []string  `json:"uncommitted"`
	Added       int       `json:"added"`
	Removed     int       `json:"removed"`
	Overlaps    []Overlap `json:"overlaps"`
	Problems    []string  `json:"problems,omitempty"`
}

// An Overlap names the files that another checkout has changed too.
type Overlap struct {
	Path      string   `json:"path"`
	Branch    string   `json:"branch"`
	Files     []string `json:"files"`
	Conflicts []string `json:"conflicts"`
}

// Queued is work that waits to land.
type Queued struct {
	Owner  string    `json:"owner"`
	Branch string    `json:"branch"`
	Into   string    `json:"into_branch"`
	Since  time.Time `json:"since"`
}

// IsRepository reports whether the project is in a git repository.
func (p Project) IsRepository() bool {
	_, ok := roots.FindCheckout(p.Root)
	return ok && p.Root != ""
}

func checkoutsOf(agent agents.Agent, all []Checkout) (own []Checkout) {
	var home *Checkout
	for i, checkout := range all {
		if checkout.Owner == agent.Name {
			own = append(own, checkout)
		}
		if roots.Within(checkout.Path, agent.Root) && (home == nil || len(checkout.Path) > len(home.Path)) {
			home = &all[i]
		}
	}
	if home != nil && home.Owner != agent.Name && (own == nil || !home.Main) {
		own = append(own, *home)
	}
	return own
}
