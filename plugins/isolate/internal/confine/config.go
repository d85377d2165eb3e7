// Package confine runs code that the agent could have written, so that it
// cannot leave the project. The plugin gives the host a wrapper, which is its
// own binary with the argument "confine", and plugins put that in front of their programs.
//
// A run has four steps: survey the project, turn the survey and the user's
// config into a plan, have a backend enforce the plan, and explain what was
// refused. docs/isolation.md is the manual.
//
// Rare cases:
//
//   - A relative path in a grant is ignored if it passes through a link in the checkout.
//   - Gradle keeps no daemon, which would serve later runs under an earlier one's rules.
//   - Under bubblewrap, /var/tmp and /dev/shm are in memory, and each holds a quarter of memory_mb. Go keeps its
//     work files in the first, so a very large build needs GOTMPDIR=/tmp. A run that fills them is told so.
//   - Where /proc is masked, as in Docker, each run under bubblewrap has processes of its own, and ps does not
//     work.
//   - A known host of a browser's updates or a tool's telemetry is refused without a request.
//   - The log has the first 200 hosts of each run.
package confine

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/isolate/internal/limits"
	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

var table = func() *sdk.Table[Config] {
	t := sdk.NewTable[Config]("isolation")
	t.Validate = func(c Config) error { return checkHosts(c.Hosts) }
	return t
}()

// Config is the [isolation] table of config.toml.
type Config struct {
	Backend string `json:"backend,omitempty" enum:"off,auto,bubblewrap,landlock,seatbelt,container"`
	// Image and Engine are for the container backend.
	Image  string `json:"image,omitempty" pattern:"^[A-Za-z0-9]"`
	Engine string `json:"engine,omitempty" enum:"podman,docker"`
	// Hosts lists what confined code may reach: names, *.names, localhost:PORT and "registries".
	Hosts []string `json:"hosts,omitempty"`
	Grant
	limits.Limits
	// For holds the grants of single programs, recipes, targets and hooks, by name.
	For map[string]Grant `json:"for,omitempty"`
}

// A Grant is what confined code gets beyond the default. A relative path starts
// from the folder that the code may write.
type Grant struct {
	Read    []string `json:"read,omitempty" pattern:"\\S"`
	Write   []string `json:"write,omitempty" pattern:"\\S"`
	Env     []string `json:"env,omitempty" pattern:"^[A-Za-z_][A-Za-z0-9_]*\\*?$"`
	Network bool     `json:"network,omitempty"`
}

func (g Grant) plus(more Grant) Grant {
	return Grant{
		slices.Concat(g.Read, more.Read),
		slices.Concat(g.Write, more.Write),
		slices.Concat(g.Env, more.Env),
		g.Network || more.Network,
	}
}

// missingPaths returns the granted paths that have no effect, as they do not exist. It passes over relative ones,
// which may be meant for another project.
func (c Config) missingPaths() (missing []string) {
	all := c.Grant
	for _, grant := range c.For {
		all = all.plus(grant)
	}
	for _, path := range slices.Concat(all.Read, all.Write) {
		path = strings.TrimSpace(path)
		if (filepath.IsAbs(path) || strings.HasPrefix(path, "~/")) && !exists(roots.Abs("", path)) {
			missing = append(missing, path)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// checkHosts returns an error for each of hosts that is no rule.
func checkHosts(hosts []string) (err error) {
	for _, host := range hosts {
		if _, fault := proxy.ParseRule(host); fault != nil {
			err = errors.Join(err, fmt.Errorf("hosts: %w", fault))
		}
	}
	return err
}
