// Package confine runs code that the agent could have written, so that it
// cannot leave the project. It is the hidden command `lds confine`, which
// plugins put in front of their programs.
//
// A run has four steps: survey the project, turn the survey and the user's
// config into a plan, have a backend enforce the plan, and set aside the
// protected files that the code has made. docs/isolation.md is the manual.
package confine

import (
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Command is the subcommand of lds that [Main] serves.
const Command = "confine"

// Config is the [isolation] table of config.toml.
type Config struct {
	Backend string `json:"backend,omitempty" enum:"off,auto,bubblewrap,landlock,seatbelt,container"`
	// Image and Engine are for the container backend.
	Image  string `json:"image,omitempty" pattern:"^[A-Za-z0-9]"`
	Engine string `json:"engine,omitempty" enum:"podman,docker"`
	Grant
	// For holds the grants of single recipes, targets and hooks, by name.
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

// A spec is all that `lds confine` knows of the host. It is the command's first argument.
type spec struct {
	Isolation *Isolation `json:"isolation"`
	// Session is a pluginv1.Session in its wire form.
	Session []byte `json:"session"`
}

// Wrapper returns the command that confines a program in the given session.
func (iso *Isolation) Wrapper(session *pluginv1.Session) []string {
	// Anyone can list arguments, and the rest of the config may hold secrets.
	var forFiles struct {
		Files   json.RawMessage `json:"files,omitempty"`
		Trusted json.RawMessage `json:"trusted_projects,omitempty"`
	}
	session = proto.CloneOf(session)
	_ = json.Unmarshal(session.GetSettings().GetConfigJson(), &forFiles)
	session.Settings.ConfigJson, _ = json.Marshal(forFiles)
	wire, _ := proto.Marshal(session)
	text, _ := json.Marshal(spec{iso, wire})
	return []string{session.GetSettings().GetHostPath(), Command, string(text)}
}

func parseSpec(text string) (*Isolation, *sdk.Session, error) {
	s := spec{Isolation: new(Isolation)}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, nil, err
	}
	var session pluginv1.Session
	err := proto.Unmarshal(s.Session, &session)
	return s.Isolation, sdk.SessionFromProto(&session), err
}
