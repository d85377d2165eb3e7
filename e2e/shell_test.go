package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// A loggedRun is a result of the shell or the recipe plugin.
type loggedRun struct {
	ID, State, Stdout string
	sdk.Changes
}

func TestAShellRunEndsWithItsHost(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	equal(t, "offered in strict mode", slices.Contains(w.Serve("--plugins", "shell").Tools(), "shell_run"), false)
	for _, end := range []func(*rig.Agent){(*rig.Agent).Kill, func(a *rig.Agent) { w.Must(a.Close()) }} {
		a := w.Serve("--plugins", "shell", "--yolo")
		server := rig.Get[loggedRun](a, "shell_run", rig.Args{"command": "sleep 300 & echo $!; wait", "wait_for": `\d\n`})
		pid, err := strconv.Atoi(strings.TrimSpace(server.Stdout))
		w.Must(err)
		end(a)
		rig.AwaitExit(t, pid)

		next := w.Serve("--plugins", "shell", "--yolo")
		after := rig.Get[loggedRun](next, "shell_logs", rig.Args{"task_id": server.ID, "wait_secs": 30})
		equal(t, "what the next agent reads", after.State+" "+after.Stdout, "interrupted "+server.Stdout)
	}
}

func TestEveryKindOfRunIsOneUndoStep(t *testing.T) {
	t.Parallel()
	sdktest.Need(t, "just")
	w := rig.New(t)
	const mangle = `["sh", "-c", "echo mangled > a.txt"]`
	w.InitRepo(map[string]string{
		"justfile":       "[group('lds-plugin')]\nmangle:\n  echo mangled > a.txt\n",
		".safe-dev.toml": "test = " + mangle + "\nlint = " + mangle + "\nformat = " + mangle + "\nsetup = " + mangle,
	})
	w.Write(map[string]string{"a.txt": "not committed\n"})
	a := w.Serve("--plugins", "shell,recipe,sandbox", "--yolo")
	undo := func(what string, run loggedRun) {
		t.Helper()
		equal(t, "changed by "+what, fmt.Sprint(run.Changed), "[{a.txt modified}]")
		a.OK("sandbox_rollback", rig.Args{"snapshot_id": run.SnapshotID, "path": "a.txt"})
		equal(t, "after undoing "+what, sdktest.ReadFile(t, w.Dir, "a.txt"), "not committed\n")
	}

	undo("a recipe's tool", rig.Get[loggedRun](a, "mangle", nil))
	for tool, args := range map[string]rig.Args{
		"shell_run": {"command": "echo mangled > a.txt"}, "recipe_run": {"recipe": "mangle"},
		"run_tests": {}, "run_lint": {}, "run_format": {}, "run_setup": {},
	} {
		undo(tool, rig.Get[loggedRun](a, tool, args))
		args["background"] = true
		task := rig.Args{"task_id": rig.Get[loggedRun](a, tool, args).ID, "wait_secs": 30}
		logs := "recipe_logs"
		if tool == "shell_run" {
			logs = "shell_logs"
		}
		undo(tool+" in the background", rig.Get[loggedRun](a, logs, task))
	}

	server := rig.Args{"command": "echo mangled > a.txt; echo up; sleep 300", "wait_for": "up"}
	task := rig.Args{"task_id": rig.Get[loggedRun](a, "shell_run", server).ID}
	a.OK("write_file", rig.Args{"path": "b.txt", "content": "the agent's own edit"})
	undo("a stopped run", rig.Get[loggedRun](a, "shell_stop", task))
}
