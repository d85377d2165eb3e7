package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// hang prints the pid of a grandchild, and waits for it.
const hang = allow + "hang:\n  @sleep 300 & echo $!; touch began; wait\n"

func awaitDeath(t *testing.T, pid string) {
	t.Helper()
	pid = strings.TrimSpace(pid)
	if pid == "" {
		t.Fatal("the output so far is lost")
	}
	sdktest.Eventually(t, "the grandchild to die", func() bool {
		state, _ := exec.CommandContext(t.Context(), sdktest.Need(t, "ps"), "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestTimeoutKillsTheGroupAndKeepsTheOutput(t *testing.T) {
	h := project(t, files{"justfile": hang})
	reply := h.OK("recipe_run", args{"recipe": "hang", "timeout_secs": 3})
	var r report
	reply.Decode(&r)
	sdktest.Contains(t, reply.Text, `"state":"timed_out"`, `"exit_code":-1,"timed_out":true`,
		"recipe 'hang' timed out after 3s")
	sdktest.Equal(t, len(reply.Progress) > 0, true)
	awaitDeath(t, *r.Stdout)
}

func TestBackgroundRuns(t *testing.T) {
	h := project(t, files{"justfile": hang + allow + "fail:\n  @echo out; echo err >&2; exit 3\n"})
	begin := func(recipe string) args {
		r := sdktest.Get[report](h, "recipe_run", args{"recipe": recipe, "background": true})
		sdktest.Equal(t, r.State, runs.Running)
		return args{"task_id": r.ID}
	}
	task := begin("fail")
	task["wait_secs"] = 30
	sdktest.Contains(t, h.OK("recipe_logs", task).Text, `"state":"finished"`, `"exit_code":3`,
		`"stdout":"out\n","stderr":"err\n`)

	task = begin("hang")
	sdktest.Eventually(t, "output", func() bool { return *sdktest.Get[report](h, "recipe_logs", task).Stdout != "" })
	other := h.Another()
	other.Fail("recipe_cancel", task, sdk.CodeNotOwned)
	sdktest.Equal(t, other.OK("recipe_logs", nil).Text, "[]")
	cancelled := sdktest.Get[report](h, "recipe_cancel", task)
	sdktest.Equal(t, cancelled.State, runs.Cancelled)
	awaitDeath(t, *cancelled.Stdout)
	sdktest.Equal(t, sdktest.Get[report](h, "recipe_cancel", task).State, runs.Cancelled)

	list := sdktest.Get[[]report](h, "recipe_logs", nil)
	if len(list) != 2 || list[0].Recipe != "hang" || list[0].Stdout != nil {
		t.Errorf("the list is %+v", list)
	}
	sdktest.Contains(t, h.OK("recipe_logs", args{"limit": 1}).Note, "1 older")
	for _, id := range []string{"0-0", "../runs", "\x00", strings.Repeat("a", 5000)} {
		h.Fail("recipe_logs", args{"task_id": id}, sdk.CodeNotFound)
	}

	task = begin("hang")
	h.Stop()
	sdktest.Equal(t, sdktest.Get[report](other, "recipe_logs", task).State, runs.Interrupted)
	other.Wire.Root = t.TempDir()
	other.Fail("recipe_logs", task, sdk.CodeNotFound)
}

func TestCancellingTheCallStopsTheRun(t *testing.T) {
	h := project(t, files{"justfile": hang})
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		h.CallContext(ctx, "recipe_run", args{"recipe": "hang"})
	}()
	sdktest.Eventually(t, "the recipe to begin", func() bool { return exists(h.Root(), "began") })
	stop()
	<-done
	r := sdktest.Get[report](h, "recipe_logs", args{"task_id": sdktest.Get[[]report](h, "recipe_logs", nil)[0].ID})
	sdktest.Equal(t, r.State, runs.Cancelled)
	awaitDeath(t, *r.Stdout)
}

func TestWhatACutLeavesOutCanBePaged(t *testing.T) {
	var want strings.Builder
	for i := range 500 {
		fmt.Fprintf(&want, "€%d✓\n", i)
	}
	h := project(t, files{"justfile": allow + "talk:\n  @cat text; echo warning >&2\n", "text": want.String()})
	h.Wire.MaxOutput = 1000
	r := sdktest.Get[report](h, "recipe_run", args{"recipe": "talk"})
	sdktest.Contains(t, *r.Stdout, "€0✓", fmt.Sprintf("truncated: %d bytes total", want.Len()), "€499✓")
	sdktest.Equal(t, r.Truncated && len(*r.Stdout) < 1100 && *r.Stderr == "warning\n", true)

	var got strings.Builder
	for offset := new(int64); offset != nil; {
		page := sdktest.Get[report](h, "recipe_logs", args{"task_id": r.ID, "offset": offset, "limit": 97})
		got.WriteString(*page.Stdout)
		offset = page.NextOffset
	}
	sdktest.Equal(t, got.String(), want.String())
	sdktest.Equal(t, *sdktest.Get[report](h, "recipe_logs", args{"task_id": r.ID, "stream": "stderr"}).Stderr, "warning\n")
	sdktest.Equal(t, *sdktest.Get[report](h, "recipe_logs", args{"task_id": r.ID, "offset": 1 << 50}).Stdout, "")
	for lines, tail := range []string{"", "€499✓\n", "€498✓\n€499✓\n"} {
		sdktest.Equal(t, *sdktest.Get[report](h, "recipe_logs", args{"task_id": r.ID, "tail": lines}).Stdout, tail)
	}
	sdktest.Equal(t, sdktest.Get[report](h, "recipe_logs", args{"task_id": r.ID, "tail": 1 << 40}).Truncated, true)
}

func TestARunThatTheFirstReleaseStoredOpens(t *testing.T) {
	h := project(t, nil)
	sdktest.Must(t, os.CopyFS(h.Session().StateDir, os.DirFS("testdata/first-release")))
	h.Wire.Root = "/project"
	r := sdktest.Get[report](h, "recipe_logs", args{"task_id": "18f496d36cfd5181-2c22"})
	sdktest.Equal(t, r.Summary, "1 of 2 targets passed; failed: b")
	a, b := r.Targets[0], r.Targets[1]
	sdktest.Equal(t, fmt.Sprint(*a.Stdout, *a.Stderr, *b.Stdout, *b.Stderr, *r.ExitCode), "one\ntwo\nerr\n3")
}

func TestWaitingForOutputAndReadingOnlyWhatIsNew(t *testing.T) {
	h := project(t, files{"justfile": allow +
		"serve:\n  @seq 3; echo ready; until [ -e go ]; do sleep 0.02; done; seq 4 6 >&2; sleep 300\n"})
	begun := sdktest.Get[report](h, "recipe_run", args{"recipe": "serve", "wait_for": "^ready$"})
	sdktest.Equal(t, fmt.Sprintln(begun.State, *begun.Matched, *begun.Stdout), "running true 1\n2\n3\nready\n\n")
	shown := func(call args) string {
		call["task_id"] = begun.ID
		r := sdktest.Get[report](h, "recipe_logs", call)
		return *r.Stdout + "|" + *r.Stderr
	}
	sdktest.WriteFiles(t, h.Root(), files{"go": ""})
	sdktest.Equal(t, shown(args{"only_new": true, "wait_for": `\d\n\d\n\d\n`}), "|4\n5\n6\n")
	sdktest.Equal(t, shown(args{"only_new": true}), "|")
	sdktest.Equal(t, shown(args{}), "1\n2\n3\nready\n|4\n5\n6\n")
	sdktest.Equal(t, shown(args{"tail": 1}), "ready\n|6\n")
	h.Fail("recipe_logs", args{"task_id": begun.ID, "wait_for": "("}, sdk.CodeInvalidArgument)
}
