package bench

import (
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func BenchmarkRecipe(b *testing.B) {
	sdktest.Need(b, "just")
	w := rig.New(b)
	w.InitRepo(map[string]string{"justfile": "[group('allow-agent')]\nempty:\n" +
		"[group('allow-agent')]\nflood:\n  @yes 'a line of output' | head -c 1000000000\n"})
	empty := func(a *rig.Agent) func() {
		return func() { a.OK("recipe_run", rig.Args{"recipe": "empty"}) }
	}
	bare := func() { w.Run("just", "empty") }
	// The limit is for recording off. This row shows what recording adds.
	compare("`recipe_run` of an empty recipe, recorded", "bare `just`", noLimit, 300, empty(w.Serve()), bare)
	w.Config("[sandbox]\nrecord_runs = false\n")
	agent := w.Serve()
	compare("`recipe_run` of an empty recipe", "bare `just`", 2.5, 300, empty(agent), bare)

	sdktest.Contains(b, agent.OK("recipe_run", rig.Args{"recipe": "flood", "timeout_secs": 600}), "1000000000 bytes total")
	reportBytes("Peak memory of the recipe plugin as a recipe prints 1 GB", "the limit", 1,
		peakResident(b, agent.Plugin("recipe")), 60e6)
}
