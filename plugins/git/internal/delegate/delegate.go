// Package delegate deals with the programs that git starts: hooks, filters, merge
// drivers and a file monitor. Git runs with the user's rights, since it writes
// .git, so none of those may run code that an agent can edit with them.
package delegate

import (
	"context"
	"errors"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/gitconfig"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// A Guard holds the settings under which one git command starts only confined programs.
type Guard struct {
	session  *sdk.Session
	checkout roots.Checkout
	config   *gitconfig.Config
	// overrides are pairs of a config key and its value.
	overrides [][2]string
	relay     *relay
}

// NewGuard returns the Guard for a command in a checkout. withHooks says that the command may
// run hooks, and apart that the checkout is thrown away afterwards. Close it when git has ended.
func NewGuard(ctx context.Context, s *sdk.Session, checkout roots.Checkout, withHooks, apart bool) (*Guard, error) {
	g := &Guard{session: s, checkout: checkout}
	var err error
	if g.config, err = gitconfig.Read(ctx, s, checkout); err != nil {
		return nil, err
	}
	if s.Isolated {
		g.confineCommands(ctx)
	}
	if withHooks {
		if err := g.relayHooks(ctx, apart); err != nil {
			return nil, errors.Join(err, g.Close())
		}
		return g, nil
	}
	g.skipHooks()
	return g, nil
}

func (g *Guard) set(key, value string) { g.overrides = append(g.overrides, [2]string{key, value}) }

// Apply adds the settings to a command from proc.Git. Their values go in
// variables, since a key may hold an equals sign, which -c would split at.
func (g *Guard) Apply(cmd *proc.Cmd) {
	flags := []string{cmd.Argv[0]}
	for i, override := range g.overrides {
		variable := fmt.Sprint("LDS_GIT_SETTING_", i)
		flags = append(flags, "--config-env="+override[0]+"="+variable)
		cmd.Env = append(cmd.Env, variable+"="+override[1])
	}
	cmd.Argv = append(flags, cmd.Argv[1:]...)
}

// Close ends the hooks that are still running. It returns why a hook could not be run at all, if one could not.
func (g *Guard) Close() error {
	if g.relay == nil {
		return nil
	}
	return g.relay.close()
}
