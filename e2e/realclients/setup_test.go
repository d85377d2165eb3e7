//go:build realclients

package realclients

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestMain(m *testing.M) {
	interfaces, err := net.Interfaces()
	reachesOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if err != nil || slices.ContainsFunc(interfaces, reachesOut) {
		fmt.Fprintln(os.Stderr, "These tests run only where loopback is the whole network. Use `make test-clients`.")
		os.Exit(1)
	}
	m.Run()
}

var project = map[string]string{
	"greeting.txt":   "Helo, world\n",
	"test.sh":        "grep -q Hello greeting.txt && echo the greeting is right\n",
	".safe-dev.toml": `test = ["sh", "test.sh"]` + "\n",
	"long.txt":       strings.Repeat("Every line of this file is as long as every other line of it.\n", 1500),
}

var fileTools = strings.Fields("read_file write_file edit_file search_files find_files apply_patch")

func eachClient(t *testing.T, test func(t *testing.T, c client, w *rig.World)) {
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c, c.newWorld(t))
		})
	}
}

// expectOnlyOurShell runs the client, and checks what the model is offered.
func (c client) expectOnlyOurShell(t *testing.T, w *rig.World) {
	t.Helper()
	heard := c.run(t, w, calls(call{"shell_run", rig.Args{"command": "echo $((6 * 7))"}}), c.approveAll...)
	for _, name := range append([]string{c.shell}, c.own...) {
		if slices.Contains(heard.offered, name) {
			t.Errorf("the model is offered the client's own %s, among %v", name, heard.offered)
		}
	}
	for _, name := range append([]string{"shell_run"}, fileTools...) {
		if c.prefix != "" && !slices.Contains(heard.offered, c.prefix+name) {
			t.Errorf("the model is not offered %s, only %v", name, heard.offered)
		}
	}
	sdktest.Contains(t, heard.results[0], "42")
}

func (c client) expectItsOwnShell(t *testing.T, w *rig.World) {
	t.Helper()
	offered := c.run(t, w, calls(), c.approveAll...).offered
	if !slices.Contains(offered, c.shell) || strings.Contains(strings.Join(offered, " "), "_lds_") {
		t.Errorf("the model is offered %v", offered)
	}
}

func TestSetupTakesTheShellAwayAndUndoGivesItBack(t *testing.T) {
	for _, scope := range [][]string{nil, {"--user"}} {
		eachClient(t, func(t *testing.T, c client, w *rig.World) {
			setup := append([]string{"setup", c.name, "--yes"}, scope...)
			w.Run(w.Host, setup...)
			c.expectOnlyOurShell(t, w)
			sdktest.Contains(t, w.LDS("doctor").Stdout, "its own shell is off")

			w.Run(w.Host, append(setup, "--undo")...)
			c.expectItsOwnShell(t, w)
			if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
				t.Errorf("the project is left with %s", status)
			}
		})
	}
}

func TestAnAgentInAWorktreeIsBoundToo(t *testing.T) {
	eachClient(t, func(t *testing.T, c client, w *rig.World) {
		earlier := filepath.Join(w.Dir, "..", "earlier")
		w.Git("worktree", "add", "-q", earlier)
		w.Run(w.Host, "setup", c.name, "--yes")
		add := rig.Args{"name": "later", "branch": "later"}
		later := rig.Get[struct{ Path string }](w.Serve(), "git_worktree_add", add).Path
		c.expectOnlyOurShell(t, w.In(earlier))
		c.expectOnlyOurShell(t, w.In(later))

		w.Run(w.Host, "setup", c.name, "--yes", "--undo")
		c.expectItsOwnShell(t, w.In(later))
	})
}

func TestCodexCannotUseItsOwnToolsThoughItMayAskQuestions(t *testing.T) {
	t.Parallel()
	c := clients[slices.IndexFunc(clients, func(c client) bool { return c.name == "codex" })]
	w := c.newWorld(t)
	w.Run(w.Host, "setup", c.name, "--yes")
	attempt := func(code string) call {
		return call{codexScript, rig.Args{"code": "try { text(await " + code + ") } catch (e) { text('refused: ' + e) }"}}
	}
	results := c.run(t, w, calls(
		attempt(`tools.apply_patch("*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch")`),
		attempt(`tools.exec_command({cmd: "touch ran"})`),
	)).results
	sdktest.Contains(t, results[0], "refused: ", "rejected")
	sdktest.Contains(t, results[1], "refused: ", "not a function")
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("Codex has changed the project: %s", status)
	}
}

// worktreePath finds the path in the result of git_worktree_add.
var worktreePath = regexp.MustCompile(`/\S*/greet\b`)

// job fixes the greeting in a worktree, and lands that. It uses every file tool.
func job(results []string) *call {
	if len(results) == 0 {
		return &call{"git_worktree_add", rig.Args{"name": "greet"}}
	}
	next := calls(
		call{"search_files", rig.Args{"query": "Helo"}},
		call{"run_tests", rig.Args{}},
		call{"read_file", rig.Args{"path": "greeting.txt"}},
		call{"edit_file", rig.Args{"path": "greeting.txt", "old_text": "Helo", "new_text": "Hello"}},
		call{"write_file", rig.Args{"path": "NOTES", "content": "One.\n"}},
		call{"apply_patch", rig.Args{"patch": "--- a/NOTES\n+++ b/NOTES\n@@ -1 +1 @@\n-One.\n+Two.\n"}},
		call{"find_files", rig.Args{"pattern": "NOT*"}},
		call{"run_tests", rig.Args{}},
		call{"git_commit", rig.Args{"message": "Spell the greeting right"}},
		call{"git_land", rig.Args{}},
	)(results[1:])
	if next != nil {
		next.args["working_dir"] = worktreePath.FindString(results[0])
	}
	return next
}

func TestAJobIsSearchedEditedTestedCommittedAndLanded(t *testing.T) {
	eachClient(t, func(t *testing.T, c client, w *rig.World) {
		w.Run(w.Host, "setup", c.name, "--yes")
		results := c.run(t, w, job).results
		sdktest.Contains(t, results[1], "greeting.txt", "Helo, world")
		sdktest.Contains(t, results[7], "NOTES")
		sdktest.Contains(t, results[8], "the greeting is right")
		if landed := w.Git("show", "main:greeting.txt", "main:NOTES"); landed != "Hello, world\nTwo." {
			t.Errorf("main has %q", landed)
		}
	})
}

func TestTheLargestResultArrivesWhole(t *testing.T) {
	eachClient(t, func(t *testing.T, c client, w *rig.World) {
		w.Run(w.Host, "setup", c.name, "--yes")
		list := []call{
			{"read_file", rig.Args{"path": "long.txt"}},
			{"search_files", rig.Args{"query": "Every", "max_results": 1000}},
		}
		results := c.run(t, w, calls(list...)).results
		direct := w.Serve("--profile", "code", "--isolate")
		// A page of matches is cut by the size of its JSON, so its text is shorter than a read's.
		leastSizes := []int{33_000, 20_000}
		for i, one := range list {
			want := strings.TrimSpace(direct.OK(one.tool, one.args))
			if len(want) < leastSizes[i] || !strings.Contains(results[i], want) {
				t.Errorf("of %d characters from %s, the model got %d: %.300s", len(want), one.tool, len(results[i]), results[i])
			}
		}
	})
}
