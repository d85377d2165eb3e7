package runs

import (
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/internal/toolenv"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/requests"
)

// variableGrants is the part of the [isolation] table that holds with confinement off, too.
var variableGrants = sdk.NewTable[struct {
	variableGrant
	For map[string]variableGrant `json:"for,omitempty"`
}]("isolation")

type variableGrant struct {
	Env []string `json:"env,omitempty"`
}

// unconfinedEnviron returns the variables of a program that no wrapper confines. As with the wrapper, it
// inherits only those that hold no secret and those that the user has granted. It keeps what cmd adds.
func unconfinedEnviron(s *sdk.Session, cmd proc.Cmd) []string {
	config := variableGrants.Get(s.Settings)
	granted := slices.Concat(config.Env, config.For[cmd.Name].Env, requests.Granted(s, requests.Env))
	own, entries := os.Environ(), cmd.Env
	if entries == nil {
		entries = os.Environ()
	}
	kept := []string{}
	for _, entry := range entries {
		// An entry that comes twice was set on purpose, to the value that it had.
		inherited := slices.Index(own, entry)
		if inherited >= 0 {
			own = slices.Delete(own, inherited, inherited+1)
		}
		name, value, _ := strings.Cut(entry, "=")
		if inherited < 0 || toolenv.PassesUnconfined(name, value) || toolenv.Matches(granted, name) {
			kept = append(kept, entry)
		}
	}
	return kept
}
