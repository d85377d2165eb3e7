package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// together has each agent make count calls of a tool, all agents at once.
func together(t *testing.T, agents []*rig.Agent, count int, tool string, args func(agent, i int) rig.Args) {
	t.Helper()
	var group sync.WaitGroup
	for a, agent := range agents {
		group.Go(func() {
			for i := range count {
				if result, err := agent.CallTool(t.Context(), tool, args(a, i)); err != nil || result.Code() != "" {
					t.Errorf("%s: %v %+v", tool, err, result)
				}
			}
		})
	}
	group.Wait()
}

func TestOutlineSelectionSurvivesACrashWithoutAProject(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	agent := w.Serve("--plugins", "outline")
	agent.OK("outline_init", rig.Args{"slug": "trip", "title": "Trip"})
	agent.KillPlugin("outline")
	sdktest.Contains(t, agent.OK("outline_shelf", nil), "★")
	sdktest.Contains(t, agent.OK("outline_node_create", rig.Args{"title": "Pack", "node_type": "section"}),
		"Created: 1. Pack")
	w.Serve("--plugins", "outline").Fail("outline_toc", nil, "no_book_selected")
}

func TestOutlineTwoProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	agents := []*rig.Agent{w.Serve("--plugins", "outline"), w.Serve("--plugins", "outline")}
	agents[0].OK("outline_init", rig.Args{"slug": "shared", "title": "Shared"})
	together(t, agents, 30, "outline_node_create", func(agent, i int) rig.Args {
		return rig.Args{"book": "shared", "title": fmt.Sprint(agent, i), "node_type": "content"}
	})
	sdktest.Contains(t, agents[0].OK("outline_toc", nil), "(60 nodes)", "\n60. ")
	sdktest.Contains(t, agents[0].OK("outline_book_history", rig.Args{"limit": 0}), "(60 entries)")
}
