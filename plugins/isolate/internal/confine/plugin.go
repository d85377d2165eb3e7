package confine

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// ownProgram is the plugin's binary, which is the wrapper and the keeper too.
var ownProgram, _ = os.Executable()

// A service holds what the plugin knows for the life of its process.
type service struct {
	mu sync.Mutex
	// chosen is the backend for the last config, if no better one was passed over.
	chosen *Isolation
	agents map[string]*shared
}

// Plugin returns the isolate plugin.
func Plugin() sdk.Plugin {
	sv := &service{agents: map[string]*shared{}}
	return sdk.Plugin{
		Name:           "isolate",
		Config:         append(files.Config(), table),
		Confine:        sv.confine,
		BlocksGateways: blocksGateways,
		Inspect:        inspect,
		OwnerEnded:     sv.endOwner,
		Commands: []sdk.Command{
			{Name: "home", Summary: "Show or free the space that confined commands use", Run: homeCommand},
		},
	}
}

func (sv *service) confine(ctx context.Context, s *sdk.Session) (sdk.Confinement, error) {
	iso, agent := sv.find(s)
	if _, err := iso.backend(); err != nil {
		return sdk.Confinement{}, fmt.Errorf("no backend can confine it (%w). The user can fix that, or set another "+
			"backend under [isolation] in %s; `lds doctor` checks it", err, s.ConfigPath)
	}
	wrapper, err := agent.wrapper(ctx, iso, s)
	if err != nil {
		sdk.Logger(ctx).Warn("confined runs lack something", "error", err)
	}
	return sdk.Confinement{
		Wrapper: wrapper, Backend: iso.Name, Note: iso.Fault, Mounts: iso.mounts(), TakesFilter: iso.takesFilter(),
	}, nil
}

// blocksGateways reports whether a shell would run under Landlock, and so have no Unix sockets.
func blocksGateways(s sdk.Settings) bool {
	return s.Isolated && s.AnyCommand && choose(table.Get(s)).Name == "landlock"
}

// find returns the backend for the session's config, and what the runs of its agent share.
func (sv *service) find(s *sdk.Session) (*Isolation, *shared) {
	config := table.Get(s.Settings)
	sv.mu.Lock()
	defer sv.mu.Unlock()
	// The user may have installed a backend that was passed over.
	if sv.chosen == nil || sv.chosen.Fault != "" || !reflect.DeepEqual(sv.chosen.Config, config) {
		sv.chosen = choose(config)
	}
	if sv.agents[s.Owner] == nil {
		sv.agents[s.Owner] = new(shared)
	}
	return sv.chosen, sv.agents[s.Owner]
}

func (sv *service) endOwner(_ context.Context, owner string) {
	sv.mu.Lock()
	agent := sv.agents[owner]
	delete(sv.agents, owner)
	sv.mu.Unlock()
	if agent != nil {
		agent.close()
	}
}

func inspect(ctx context.Context, s *sdk.Session) sdk.Inspection {
	if !s.Isolated {
		const evidence = "off, so the code that agents run can do all that you can"
		return sdk.Inspection{Checks: []sdk.Check{{Name: checkName, Status: sdk.StatusWarn, Evidence: evidence}}}
	}
	config := table.Get(s.Settings)
	iso := choose(config)
	checks := []sdk.Check{iso.check(ctx, s)}
	// An agent's session_info asks too, and has no use for what takes this long.
	if checks[0].Status != sdk.StatusFail && s.Tool != "session_info" {
		checks = append(append(checks, iso.tryOut(ctx, s)...), checkHomes(s))
	}
	for _, path := range config.missingPaths() {
		evidence := fmt.Sprintf("the grant of %s has no effect until that path exists", path)
		checks = append(checks, sdk.Check{Name: checkName, Status: sdk.StatusWarn, Evidence: evidence})
	}
	return sdk.Inspection{Checks: checks}
}
