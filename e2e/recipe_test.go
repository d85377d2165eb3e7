package e2e

import (
	"slices"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestRecipeEditsReachTheClient(t *testing.T) {
	t.Parallel()
	sdktest.Need(t, "just")
	w := rig.New(t)
	w.InitRepo(map[string]string{"justfile": "import 'more.just'\n", "more.just": ""})
	agent := w.Serve("--plugins", "recipe")
	agent.Tools()
	edit := func(name, text, tool string, offered bool) {
		t.Helper()
		before := len(agent.Notices("notifications/tools/list_changed"))
		w.Write(map[string]string{name: text})
		sdktest.Eventually(t, "list_changed",
			func() bool { return len(agent.Notices("notifications/tools/list_changed")) > before })
		if tools := agent.Tools(); slices.Contains(tools, tool) != offered {
			t.Fatalf("after an edit of %s, the tools are %q", name, tools)
		}
	}

	edit("more.just",
		"[group('lds-plugin')]\nwave:\n  @echo hello\n[group('lds-plugin')]\nsession_info:\n  @echo taken\n", "wave",
		true)
	sdktest.Contains(t, agent.OK("wave", nil), `"stdout":"hello\n"`)
	sdktest.Contains(t, agent.OK("session_info", nil), "justfiles:\n  - Project: "+w.Dir+"/justfile")
	edit(".safe-dev.toml", "test = ['echo', 'fine']\n", "run_tests", true)
	edit("more.just", "wave\n", "wave", false)
	agent.Fail("recipe_list", nil, "justfile_broken")
	sdktest.Contains(t, agent.OK("run_tests", nil), "1 of 1 targets passed")
}

func TestRecipeRunIsInterruptedByACrash(t *testing.T) {
	t.Parallel()
	sdktest.Need(t, "just")
	w := rig.New(t)
	child := rig.NewSleeper()
	w.InitRepo(
		map[string]string{"justfile": "[group('allow-agent')]\nhang:\n  @" + string(child) + " & echo began; wait\n"},
	)
	agent := w.Serve("--plugins", "recipe")
	type run struct{ ID, State, Stdout string }
	task := rig.Args{"task_id": rig.Get[run](agent, "recipe_run", rig.Args{"recipe": "hang", "background": true}).ID}
	sdktest.Eventually(t, "output", func() bool { return rig.Get[run](agent, "recipe_logs", task).Stdout != "" })

	agent.KillPlugin("recipe")
	sdktest.Eventually(t, "the plugin to restart", func() bool { return agent.Call("recipe_logs", task).Code() == "" })
	after := rig.Get[run](agent, "recipe_logs", task)
	if after.Stdout != "began\n" || after.State != "interrupted" {
		t.Fatalf("after the crash, the run is %+v", after)
	}
	child.AwaitEnd(t)
}
