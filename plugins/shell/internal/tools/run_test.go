package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

type (
	args  = sdktest.Args
	files = map[string]string
)

func yolo(t *testing.T) *sdktest.Host {
	t.Helper()
	sdktest.Need(t, "bash")
	h := sdktest.New(t, Plugin())
	h.SetMode(sdk.Yolo)
	return h
}

func run(h *sdktest.Host, command string) result {
	return sdktest.Get[result](h, "shell_run", args{"command": command})
}

func awaitDeath(t *testing.T, pid string) {
	t.Helper()
	if strings.TrimSpace(pid) == "" {
		t.Fatal("no process id was printed")
	}
	sdktest.Eventually(t, "the process to end", func() bool {
		ps := exec.CommandContext(t.Context(), sdktest.Need(t, "ps"), "-o", "stat=", "-p", strings.TrimSpace(pid))
		state, _ := ps.Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestTheShellIsOfferedOnlyWhereAnyCodeMayRun(t *testing.T) {
	h := sdktest.New(t, Plugin())
	sdktest.Equal(t, len(h.ToolNames()), 0)
	h.Wire.Settings.Isolation = "landlock"
	h.Fail("shell_run", args{"command": "true"}, sdk.CodeNotFound)
	h.Wire.Settings.Isolation, h.Wire.Settings.AnyCommand = "bubblewrap", true
	sdktest.Equal(t, strings.Join(h.ToolNames(), " "), "shell_run shell_logs shell_input shell_stop")
	// This host has no wrapper, so nothing may run.
	h.Fail("shell_run", args{"command": "true"}, sdk.CodeIsolationUnavailable)
}

func TestACommandGivesWhatItGivesInBash(t *testing.T) {
	h := yolo(t)
	for command, want := range map[string]string{
		"printf 'b\\na\\n' | sort | head -1":        "a\n|0",
		"cat <<'E'\n$HOME `x`\nE":                   "$HOME `x`\n|0",
		"for i in 1 2; do echo $i; done; exit 7":    "1\n2\n|7",
		"diff <(echo a) <(echo a) && echo same":     "same\n|0",
		"mkdir a; mv a b; ls":                       "b\n|0",
		"printf 'a\\r\\nb\\r\\n'":                   "a\r\nb\r\n|0",
		"cat; [ -c /dev/stdin ] && echo no input":   "no input\n|0",
		"yes | head -1; echo ${PIPESTATUS[0]}":      "y\n141\n|0",
		"kill -KILL $$":                             "|137",
		"-x":                                        "|127",
		"if":                                        "|2",
		`printf '\e[31mred\e[0m\n1%%\r100%%\n\xff'`: "red\n100%\n\ufffd|0",
	} {
		got := run(h, command)
		sdktest.Equal(t, fmt.Sprintf("%s|%d", got.Stdout, *got.ExitCode), want)
	}
	call := args{"command": `cat; echo "$A" "${PWD##*/}"`, "stdin": "in ", "env": files{"A": "$(x)"}, "working_dir": "b"}
	sdktest.Equal(t, sdktest.Get[result](h, "shell_run", call).Stdout, "in $(x) b\n")
}

func TestBadArgumentsRunNothing(t *testing.T) {
	h := yolo(t)
	for code, calls := range map[string][]args{
		sdk.CodeInvalidArgument: {
			{"command": " "}, {"command": "a\x00"}, {"env": files{"A=B": "c"}}, {"env": files{"A": "\x00"}},
			{"wait_for": "("}, {"publish": 70000},
		},
		sdk.CodeTooLarge:       {{"command": strings.Repeat(":", 128<<10)}},
		sdk.CodePathNotAllowed: {{"working_dir": ".."}},
		sdk.CodeNotFound:       {{"working_dir": "absent"}},
	} {
		for _, call := range calls {
			if call["command"] == nil {
				call["command"] = "true"
			}
			h.Fail("shell_run", call, code)
		}
	}
	sdktest.Equal(t, h.OK("shell_logs", nil).Text, "[]")
}

func TestASlowRunMovesToTheBackgroundUnlessItHasATimeout(t *testing.T) {
	h := yolo(t)
	h.Wire.TimeoutMs = 100
	slow := run(h, "until [ -e go ]; do sleep 0.02; done; echo done")
	sdktest.Equal(t, slow.State, runs.Running)
	sdktest.WriteFiles(t, h.Root(), files{"go": ""})
	ended := sdktest.Get[result](h, "shell_logs", args{"task_id": slow.ID, "wait_secs": 30})
	sdktest.Equal(t, fmt.Sprint(ended.Stdout, *ended.ExitCode), "done\n0")

	killed := sdktest.Get[result](h, "shell_run", args{"command": "sleep 300", "timeout_secs": 1})
	sdktest.Equal(t, killed.State, runs.TimedOut)
	sdktest.Equal(t, killed.Stderr, "the command timed out after 1s\n")
}

func TestCancellingTheCallStopsTheRun(t *testing.T) {
	h := yolo(t)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		h.CallContext(ctx, "shell_run", args{"command": "sleep 300 & echo $! >new; mv new pid; wait"})
	}()
	sdktest.Eventually(t, "the command to begin", func() bool {
		_, err := os.Stat(filepath.Join(h.Root(), "pid"))
		return err == nil
	})
	stop()
	<-done
	awaitDeath(t, sdktest.ReadFile(t, h.Root(), "pid"))
	sdktest.Equal(t, sdktest.Get[runList](h, "shell_logs", nil)[0].State, runs.Cancelled)
}

func TestAJobEndsWithItsCommandAndTheResultSaysSo(t *testing.T) {
	h := yolo(t)
	left := run(h, "sleep 300 >/dev/null 2>&1 & echo $!")
	sdktest.Contains(t, strings.Join(left.Notes, ""), "pass background")
	awaitDeath(t, left.Stdout)
	for _, command := range []string{"true && echo 'a & b' 2>&1", "true & wait"} {
		sdktest.Equal(t, len(run(h, command).Notes), 0)
	}
}

func TestLongOutputIsCutAndCanBePaged(t *testing.T) {
	h := yolo(t)
	h.Wire.MaxOutput = 400
	hint := "lds: " + strings.Repeat("refused ", 30) + "\n"
	got := run(h, "seq -f $'\\e[1m€%g\\e[0m' 300; seq 300 >&2; printf '"+hint+"' >&2")
	sdktest.Contains(t, got.Stdout, "€1\n", "truncated", "€300\n")
	sdktest.Equal(t, got.Truncated && strings.HasSuffix(got.Stderr, "300\n"+hint), true)
	head := got.Stdout[:strings.Index(got.Stdout, "\n\n---")]
	offset := strings.LastIndexByte(head, '\n') + 1
	sdktest.Contains(t, got.Notes[0], fmt.Sprintf("shell_logs: task_id=%s stream=stdout offset=%d", got.ID, offset))

	var paged, want strings.Builder
	for offset := new(int64); offset != nil; {
		page := sdktest.Get[result](h, "shell_logs", args{"task_id": got.ID, "offset": offset, "limit": 97})
		paged.WriteString(page.Stdout)
		offset = page.NextOffset
	}
	for i := range 300 {
		fmt.Fprintf(&want, "€%d\n", i+1)
	}
	sdktest.Equal(t, paged.String(), want.String())
	tail := sdktest.Get[result](h, "shell_logs", args{"task_id": got.ID, "tail": 1})
	sdktest.Equal(t, tail.Stdout+tail.Stderr, "€300\n300\n"+hint)
}

func TestTheTextFormCostsLittleMoreThanTheOutput(t *testing.T) {
	h := yolo(t)
	h.SetProfile(sdk.ProfileCode)
	sdktest.Equal(t, h.OK("shell_logs", nil).Text, "You have no runs.")
	for command, want := range map[string]string{
		`echo '"a"'`:                   "\"a\"\n",
		"true":                         "[exit code 0]",
		"printf a; echo b >&2; exit 2": "a\n[stderr]\nb\n[exit code 2]",
	} {
		sdktest.Equal(t, h.OK("shell_run", args{"command": command}).Text, want)
	}
	sdktest.Contains(t, h.OK("shell_logs", nil).Text, "  exit code 2  printf a; echo b >&2; exit 2\n")
	h.Wire.MaxOutput = 5000
	long := h.OK("shell_run", args{"command": "seq 100000; seq 100000 >&2"}).Text
	sdktest.Equal(t, len(long) > 4500 && len(long) < 5400, true)
}

func TestACommandInAWorktreeImportsThatWorktree(t *testing.T) {
	h := yolo(t)
	sdktest.InitRepo(t, h.Root(), files{"src/app.py": ""})
	sdktest.WriteFiles(t, h.Root(), files{
		".venv/pyvenv.cfg": "", ".venv/bin/pytest": "#!/bin/sh\n",
		".venv/lib/python3.12/site-packages/app.pth": h.Root() + "/src\n",
	})
	tree := filepath.Join(h.Root(), ".worktrees", "one")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", tree)
	call := args{"command": "echo $PYTHONPATH; .venv/bin/pytest", "working_dir": "one"}
	h.Fail("shell_run", call, sdk.CodeNotOwned)
	checkout, _ := roots.FindCheckout(tree)
	sdktest.Must(t, claims.Open(h.Session(), checkout).Join(t.Context(), claims.Worktree(tree)))

	t.Setenv("PYTHONPATH", "/mine")
	got := sdktest.Get[result](h, "shell_run", call)
	sdktest.Equal(t, got.Stdout, tree+"/src:/mine\n")
	sdktest.Contains(t, strings.Join(got.Notes, ""), h.Root()+"/.venv/bin/pytest")
	sdktest.Equal(t, run(h, "echo $PYTHONPATH").Stdout, "/mine\n")

	call["command"] = "false && python3 -m venv .venv && .venv/bin/pytest"
	sdktest.Equal(t, strings.Join(sdktest.Get[result](h, "shell_run", call).Notes, ""), "")
}
