// Package confine runs code that the agent could have written, so that it
// cannot leave the project. It is the hidden command `lds confine`, which
// plugins put in front of their programs.
//
// A run has five steps: survey the project, turn the survey and the user's
// config into a plan, have a backend enforce the plan, set aside the protected
// files that the code has made, and explain what was refused. docs/isolation.md
// is the manual.
package confine

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/host/internal/isolation/keeper"
	"github.com/lds/lds/host/internal/isolation/proxy"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/roots"
)

// Command is the subcommand of lds that [Main] serves.
const Command = "confine"

// Config is the [isolation] table of config.toml.
type Config struct {
	Backend string `json:"backend,omitempty" enum:"off,auto,bubblewrap,landlock,seatbelt,container"`
	// Image and Engine are for the container backend.
	Image  string `json:"image,omitempty" pattern:"^[A-Za-z0-9]"`
	Engine string `json:"engine,omitempty" enum:"podman,docker"`
	// Hosts lists what confined code may reach: names, *.names, localhost:PORT and "registries".
	Hosts []string `json:"hosts,omitempty"`
	Grant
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

// MissingPaths returns the granted paths that have no effect, as they do not exist. It passes over relative ones,
// which may be meant for another project.
func (c Config) MissingPaths() (missing []string) {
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

// CheckHosts returns an error for each of hosts that is no rule.
func CheckHosts(hosts []string) (err error) {
	for _, host := range hosts {
		if _, fault := proxy.ParseRule(host); fault != nil {
			err = errors.Join(err, fault)
		}
	}
	return err
}

// A spec is all that `lds confine` knows of the host. It is the command's first argument.
type spec struct {
	Isolation *Isolation `json:"isolation"`
	// Session is a pluginv1.Session in its wire form.
	Session []byte `json:"session"`
	// Keeper is nil for a run that shares nothing with the agent's others.
	Keeper *keeper.Address `json:"keeper,omitempty"`
	// Hosts are the rules of the proxy, and RegistryEnv points package managers at their registries.
	Hosts       []proxy.Rule `json:"hosts,omitempty"`
	RegistryEnv []string     `json:"registry_env,omitempty"`
}

// Wrapper returns the command that confines a program in the given session. Such
// a run has a temp folder and a loopback of its own, and reaches no host.
func (iso *Isolation) Wrapper(session *pluginv1.Session) []string {
	return spec{Isolation: iso}.wrapper(session)
}

func (s spec) wrapper(session *pluginv1.Session) []string {
	// Anyone can list arguments, and the rest of the config may hold secrets.
	var forFiles struct {
		Files   json.RawMessage `json:"files,omitempty"`
		Trusted json.RawMessage `json:"trusted_projects,omitempty"`
	}
	session = proto.CloneOf(session)
	_ = json.Unmarshal(session.GetSettings().GetConfigJson(), &forFiles)
	session.Settings.ConfigJson, _ = json.Marshal(forFiles)
	session.Wrapper = nil
	s.Session, _ = proto.Marshal(session)
	text, _ := json.Marshal(s)
	return []string{session.GetSettings().GetHostPath(), Command, string(text)}
}

// A wrapper is one run of `lds confine`.
type wrapper struct {
	spec
	request
	wire    *pluginv1.Session
	session *sdk.Session
}

func parseSpec(text string) (*wrapper, error) {
	w := &wrapper{spec: spec{Isolation: new(Isolation)}, wire: new(pluginv1.Session)}
	if err := json.Unmarshal([]byte(text), &w.spec); err != nil {
		return nil, err
	}
	err := proto.Unmarshal(w.Session, w.wire)
	w.session = sdk.SessionFromProto(w.wire)
	return w, err
}
