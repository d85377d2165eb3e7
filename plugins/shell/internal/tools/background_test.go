package tools

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAServerIsAwaitedFollowedAndStopped(t *testing.T) {
	h := yolo(t)
	script := `sleep 300 & echo $!; printf '\e[32mrea\e[0mdy\r\n' >&2
		until [ -e go ]; do sleep 0.02; done; echo more; wait`
	begun := sdktest.Get[result](h, "shell_run", args{"command": script, "wait_for": "^ready$"})
	sdktest.Equal(t, begun.State == runs.Running && *begun.Matched && begun.Stderr == "ready\r\n", true)

	// What was shown is not new, so it does not match again.
	task := args{"task_id": begun.ID}
	quiet := sdktest.Get[result](h, "shell_logs", args{"task_id": begun.ID, "wait_for": "ready", "wait_secs": 1})
	sdktest.Equal(t, quiet.Stderr == "" && !*quiet.Matched, true)
	sdktest.WriteFiles(t, h.Root(), files{"go": ""})
	more := sdktest.Get[result](h, "shell_logs", args{"task_id": begun.ID, "wait_for": "more"})
	sdktest.Equal(t, strings.HasSuffix(more.Stdout, "more\n") && more.Stderr == "", true)

	other := h.Another()
	other.Fail("shell_stop", task, sdk.CodeNotOwned)
	other.Fail("shell_input", task, sdk.CodeNotOwned)
	sdktest.Equal(t, other.OK("shell_logs", nil).Text, "[]")
	sdktest.Equal(t, sdktest.Get[result](h, "shell_stop", task).State, runs.Cancelled)
	awaitDeath(t, strings.Fields(begun.Stdout + quiet.Stdout + more.Stdout)[0])
	sdktest.Equal(t, sdktest.Get[result](h, "shell_stop", task).State, runs.Cancelled)
}

func TestARunThatEndsBeforeItsPatternSaysSo(t *testing.T) {
	got := sdktest.Get[result](yolo(t), "shell_run", args{"command": "echo no; exit 1", "wait_for": "ready"})
	sdktest.Equal(t, *got.ExitCode == 1 && !*got.Matched && got.Stdout == "no\n", true)
}

func TestInputReachesAProgramThatReadsIt(t *testing.T) {
	h := yolo(t)
	script := `printf '> '; while read -r line; do echo "got $line"; done; echo bye`
	id := sdktest.Get[result](h, "shell_run", args{"command": script, "wait_for": "> $"}).ID
	shown := sdktest.Get[result](h, "shell_input", args{"task_id": id, "text": "$one"}).Stdout
	shown += sdktest.Get[result](h, "shell_input", args{"task_id": id, "text": "two\nthree\n"}).Stdout
	shown += sdktest.Get[result](h, "shell_input", args{"task_id": id, "eof": true}).Stdout
	shown += sdktest.Get[result](h, "shell_logs", args{"task_id": id, "wait_secs": 30}).Stdout
	sdktest.Equal(t, shown, "got $one\ngot two\ngot three\nbye\n")
	sdktest.Contains(t, h.Fail("shell_input", args{"task_id": id}, runs.CodeInputClosed).Text, "exit code 0")

	id = sdktest.Get[result](h, "shell_run", args{"command": "cat; sleep 300", "stdin": "all", "wait_for": "all"}).ID
	h.Fail("shell_input", args{"task_id": id, "text": "more"}, runs.CodeInputClosed)
}

func TestAProgramThatReadsNoInputCanStillBeStopped(t *testing.T) {
	h := yolo(t)
	id := sdktest.Get[result](h, "shell_run", args{"command": "read -rn1; echo one; sleep 300", "background": true}).ID
	h.OK("shell_input", args{"task_id": id, "text": strings.Repeat("x", maxInput)})
	sdktest.Equal(t, sdktest.Get[result](h, "shell_stop", args{"task_id": id}).State, runs.Cancelled)
}

func TestEachAgentHasALimitAndItsRunsEndWithIt(t *testing.T) {
	plugin := Plugin()
	h := sdktest.New(t, plugin)
	h.SetMode(sdk.Yolo)
	other, sleep := h.Another(), args{"command": "sleep 300", "background": true}
	pid := sdktest.Get[result](h, "shell_run", args{"command": "echo $$; sleep 300", "wait_for": `\d\n`}).Stdout
	for range 15 {
		h.OK("shell_run", sleep)
	}
	h.Fail("shell_run", sleep, runs.CodeTooMany)
	sdktest.Equal(t, run(h, "echo foreground").Stdout, "foreground\n")
	other.OK("shell_run", sleep)

	plugin.OwnerEnded(t.Context(), h.Wire.GetOwner())
	awaitDeath(t, pid)
	for _, r := range sdktest.Get[runList](h, "shell_logs", nil)[1:] {
		sdktest.Equal(t, r.State, runs.Interrupted)
	}
	sdktest.Equal(t, sdktest.Get[runList](other, "shell_logs", nil)[0].State, runs.Running)
}

// wrapper stands in for the host's. It confines nothing, and can publish only port 3000.
const wrapper = `#!/bin/sh
if [ "$*" = "--publish 3000 --name=shell" ]; then echo $$ >forwarder; echo http://127.0.0.1:4567; exec sleep 300; fi
if [ "$1" = --publish ]; then echo 'isolation_unavailable: no forwarding here' >&2; exit 125; fi
echo "$1"
while [ "$1" != -- ]; do shift; done; shift; exec "$@"
`

func TestAPublishedPortIsForwardedWhileItsRunLasts(t *testing.T) {
	h := yolo(t)
	call := args{"command": "echo up; sleep 300", "publish": 3000, "wait_for": "up"}
	sdktest.Equal(t, sdktest.Get[result](h, "shell_run", call).URL, "http://127.0.0.1:3000")

	sdktest.WriteFiles(t, h.Root(), files{"wrapper": wrapper})
	h.Wire.Settings.Isolation, h.Wire.Wrapper = "bubblewrap", []string{filepath.Join(h.Root(), "wrapper")}
	got := sdktest.Get[result](h, "shell_run", call)
	sdktest.Equal(t, got.URL+" "+got.Stdout, "http://127.0.0.1:4567 --name=shell\nup\n")
	sdktest.Equal(t, sdktest.Get[result](h, "shell_stop", args{"task_id": got.ID}).URL, "")
	awaitDeath(t, sdktest.ReadFile(t, h.Root(), "forwarder"))

	call["publish"] = 3001
	sdktest.Contains(t, h.Fail("shell_run", call, sdk.CodeIsolationUnavailable).Text, "not run", ": no forwarding here")
}
