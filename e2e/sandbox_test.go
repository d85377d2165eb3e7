package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestSandboxParallelEditsAllLand(t *testing.T) {
	t.Parallel()
	const edits = 20
	var before, want strings.Builder
	for i := range edits {
		fmt.Fprintf(&before, "old %d;\r\n", i)
		fmt.Fprintf(&want, "new %d;\r\n", i)
	}
	w := rig.New(t)
	w.InitRepo(map[string]string{"sub/f": before.String()})
	// The two hosts reach the file from different roots.
	agents := []*rig.Agent{w.Serve("--plugins", "sandbox"), w.Serve("--plugins", "sandbox", "--root", w.Dir+"/sub")}
	var calls sync.WaitGroup
	for i := range edits {
		calls.Go(func() {
			call := rig.Args{
				"path":     w.Dir + "/sub/f",
				"old_text": fmt.Sprintf("old %d;\n", i),
				"new_text": fmt.Sprintf("new %d;\n", i),
			}
			if result, err := agents[i%2].CallTool(t.Context(), "edit_file", call); err != nil || result.IsError {
				t.Errorf("edit %d: %v %s", i, err, result.Text())
			}
		})
	}
	calls.Wait()
	if got := sdktest.ReadFile(t, w.Dir, "sub/f"); got != want.String() {
		t.Errorf("got %q", got)
	}
	if steps := rig.Get[[]struct{}](agents[0], "sandbox_history", nil); len(steps) != edits {
		t.Errorf("the history has %d steps", len(steps))
	}
}

func TestSandboxKillLeavesOldOrNew(t *testing.T) {
	t.Parallel()
	versions := []string{strings.Repeat("a", 500_000), strings.Repeat("b", 900_000)}
	w := rig.New(t)
	w.InitRepo(map[string]string{"f": versions[0]})
	whole := func() bool {
		got := sdktest.ReadFile(t, w.Dir, "f")
		if got != versions[0] && got != versions[1] {
			t.Fatalf("the file has %d bytes", len(got))
		}
		return got == versions[1]
	}
	for range 3 {
		agent := w.Serve("--plugins", "sandbox")
		agent.OK("write_file", rig.Args{"path": "f", "content": versions[0]})
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := 1; ; i++ {
				result, err := agent.CallTool(t.Context(), "write_file", rig.Args{"path": "f", "content": versions[i%2]})
				if err != nil || result.IsError {
					return
				}
			}
		})
		sdktest.Eventually(t, "a write", whole)
		agent.KillPlugin("sandbox")
		agent.Kill()
		writer.Wait()
		whole()
	}
	w.Run(w.Host, "undo", "--since", "1h")
	if whole() {
		t.Error("undoing everything left the new content")
	}
}

func TestSandboxTimeoutEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(nil)
	agent := w.Serve("--plugins", "sandbox", "--allow", "sh")
	child := rig.NewSleeper()
	call := rig.Args{"command": "sh", "args": []string{"-c", string(child) + " & echo began; wait"}, "timeout_ms": 4000}
	got := rig.Get[struct {
		Stdout   string
		TimedOut bool `json:"timed_out"`
	}](agent, "run_command", call)
	if got.Stdout != "began\n" || !got.TimedOut {
		t.Fatalf("got %+v", got)
	}
	child.AwaitEnd(t)
	if len(agent.Notices("notifications/progress")) == 0 {
		t.Error("no progress was sent")
	}
}
