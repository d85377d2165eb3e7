package confine

import (
	"encoding/json"
	"sync"

	"github.com/lds/lds/plugins/isolate/internal/home"
	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/plugins/isolate/internal/proxy"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	serving "github.com/lds/lds/sdk/protocol/wrapper"
)

// A spec is all that the wrapper knows of the plugin. It is one of the wrapper's
// arguments, which anyone can list, so it holds the value of no variable.
type spec struct {
	Isolation *Isolation `json:"isolation"`
	// Session is from Session.Encode.
	Session []byte `json:"session"`
	// Keeper is nil for a run that shares nothing with the agent's others.
	Keeper *keeper.Address `json:"keeper,omitempty"`
	// Hosts are the rules of the proxy.
	Hosts []proxy.Rule `json:"hosts,omitempty"`
	// Trial is set when `lds doctor` tries the backend out.
	Trial *trial `json:"trial,omitempty"`
}

// wrapper returns the command that confines a program in the given session.
func (s spec) wrapper(session *sdk.Session) []string {
	s.Session = session.Encode(files.Config()...)
	text, _ := json.Marshal(s)
	return []string{ownProgram, serving.Reusable, string(text)}
}

// A wrapper is one run of the command that a spec makes.
type wrapper struct {
	spec
	request
	session *sdk.Session
	user    home.User
	// registryEnv points package managers at their registries.
	registryEnv []string
	kept        *kept
	// servedPorts reads the ports of the user's machine once.
	servedPorts func() []int
}

func parseSpec(text string) (_ *wrapper, err error) {
	w := &wrapper{spec: spec{Isolation: new(Isolation)}, servedPorts: sync.OnceValue(listeningPorts)}
	if err := json.Unmarshal([]byte(text), &w.spec); err != nil {
		return nil, err
	}
	if w.session, err = sdk.DecodeSession(w.Session); err == nil && w.Trial != nil {
		w.Trial.move(w.session)
	}
	return w, err
}
