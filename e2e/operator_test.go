//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// agentNames returns the agents that `lds agents` shows, in the order in which they began.
func agentNames(w *rig.World, flags ...string) (names []string) {
	report := printed[struct{ Agents []struct{ Name string } }](w, append([]string{"agents"}, flags...)...)
	for _, agent := range report.Agents {
		names = append(names, agent.Name)
	}
	return names
}

func TestTheOperatorSeesWhatEachAgentDoesUnderOneName(t *testing.T) {
	w := confinedWorld(t, map[string]string{"a.txt": "one\n"})
	sdktest.Contains(t, w.LDS("agents").Stderr, "No agent is connected")

	inMain, inWorktree := w.Serve("--isolate"), w.Serve("--isolate")
	sleeper := rig.NewSleeper()
	inMain.OK("shell_run", rig.Args{"command": string(sleeper), "background": true})
	long := "echo " + strings.Repeat("word ", 60) + "; exit 3"
	shell(inMain, long)
	worktree := rig.Get[struct{ Path string }](inWorktree, "git_worktree_add", rig.Args{"name": "fix"}).Path
	inWorktree.OK("write_file", rig.Args{"path": "b.txt", "content": "two\nthree\r\n", "working_dir": worktree})
	inWorktree.Fail("read_file", rig.Args{"path": "../home/.local/state/lds/audit.jsonl"}, "path_not_allowed")
	id := request(inWorktree, rig.Args{"host": "example.test"}).ID

	names := agentNames(w)
	if len(names) != 2 {
		t.Fatalf("the agents are %q", names)
	}
	first, second, _ := strings.Cut(w.Run(w.Host, "agents"), "\n\n")
	sdktest.Contains(t, first, names[0], "e2e", "working", "the main checkout", string(sleeper))
	sdktest.Contains(t, second, names[1], "waiting", worktree, "+2 -0", "b.txt", "lds allow "+id)
	sdktest.Contains(t, w.Run(w.Host, "diff", names[1]), "+two\n", `+three\r`)
	sdktest.Contains(t, w.Run(w.Host, "requests"), names[1])
	sdktest.Contains(t, w.Run(w.Host, "log", "--agent", names[0]), "exit code 3", "$ "+long)
	sdktest.Eventually(t, "the refusal to be logged", func() bool {
		return strings.Contains(w.Run(w.Host, "log", "--agent", names[1]), "refused: ")
	})

	other := w.In(filepath.Join(w.Home, "other"))
	other.InitRepo(map[string]string{"x": ""})
	if shown := other.LDS("log").Stdout + other.LDS("agents").Stdout + other.LDS("requests").Stdout; shown != "" {
		t.Errorf("another project shows %s", shown)
	}
	if all := agentNames(other, "--all"); len(all) != 2 {
		t.Errorf("--all shows %q", all)
	}

	w.Must(inMain.Close())
	if left := agentNames(w); len(left) != 1 || len(agentNames(w, "--gone")) != 2 {
		t.Errorf("after one has gone, the agents are %q", left)
	}
}

func TestStopEndsAnAgentsRunsAndCallsUntilResume(t *testing.T) {
	w := confinedWorld(t, nil)
	stopped, other := w.Serve("--isolate"), w.Serve("--isolate")
	background, foreground, others := rig.NewSleeper(), rig.NewSleeper(), rig.NewSleeper()
	stopped.OK("shell_run", rig.Args{"command": string(background), "background": true})
	other.OK("shell_run", rig.Args{"command": string(others), "background": true})
	var inProgress sync.WaitGroup
	inProgress.Go(func() { _, _ = stopped.CallTool(t.Context(), "shell_run", rig.Args{"command": string(foreground)}) })
	for _, sleeper := range []rig.Sleeper{background, foreground, others} {
		sleeper.AwaitStart(t)
	}

	name := agentNames(w)[0]
	sdktest.Contains(t, w.Run(w.Host, "stop", name, "Wrong", "branch."), string(background), "lds resume "+name)
	background.AwaitEnd(t)
	foreground.AwaitEnd(t)
	inProgress.Wait()
	write := rig.Args{"path": "x", "content": "x"}
	sdktest.Contains(t, stopped.Fail("write_file", write, "agent_stopped"), "Wrong branch.")
	stopped.Fail("session_start", rig.Args{"root": w.Dir}, "agent_stopped")
	if _, err := os.Stat(filepath.Join(w.Dir, "x")); err == nil || !others.Running() {
		t.Error("the stopped agent wrote, or the other was stopped")
	}

	w.Run(w.Host, "resume", name)
	stopped.OK("write_file", write)
	sdktest.Contains(t, w.LDS("resume", name).Stderr, "is not stopped")
	sdktest.Contains(t, w.LDS("stop", "nobody").Stderr, "no agent is named")
}

func TestAProgramCannotLearnTheMarkOfTheOperatorsMessages(t *testing.T) {
	w := confinedWorld(t, nil)
	a, other := w.Serve("--isolate"), w.Serve("--isolate")
	marked := regexp.MustCompile(`\[user (\w+)\]`)
	mark := marked.FindStringSubmatch(a.Instructions)
	if mark == nil || strings.Contains(other.Instructions, mark[0]) {
		t.Fatalf("the instructions have no mark of their own: %s", a.Instructions)
	}
	w.Run(w.Host, "allow", request(a, rig.Args{"env": "CI"}).ID)
	for _, want := range []int{2, 1} {
		result := a.Call("shell_run", rig.Args{"command": "env"})
		if len(result.Content) != want || want == 2 && !strings.HasPrefix(result.Content[1].Text, mark[0]) {
			t.Errorf("want %d blocks, got %+v", want, result.Content)
		}
	}
	if found := w.Try(w.Command("grep", "-rl", mark[1], filepath.Dir(w.Home))); found.Stdout != "" {
		t.Errorf("the mark is in %s", found.Stdout)
	}
}

func TestAdviceNamesOnlyToolsThatTheAgentHas(t *testing.T) {
	w := confinedWorld(t, nil)
	for _, flags := range [][]string{nil, {"--profile", "code"}, {"--profile", "code", "--isolate"}, {"--read-only"}} {
		a := w.Serve(flags...)
		tools, err := a.ListTools(t.Context())
		w.Must(err)
		had, said := map[string]bool{}, a.Instructions
		for _, tool := range tools {
			had[tool.Name] = true
			said += "\n" + tool.Description
		}
		for _, name := range w.Serve("--yolo").Tools() {
			named := regexp.MustCompile(`.{0,40}\b` + name + `\b.{0,40}`).FindString(said)
			if !had[name] && strings.Contains(name, "_") && named != "" {
				t.Errorf("with %q there is no %s, yet the agent reads %q", flags, name, named)
			}
		}
	}
}
