//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// sandboxOf returns the id of the supervisor that a run has, which no later sandbox of the agent gets.
func sandboxOf(t *testing.T, a *rig.Agent) string { return mustRun(t, a, "echo $PPID") }

// wrappersOf returns the processes that wait for the agent's next run, outermost first.
func wrappersOf(t *testing.T, a *rig.Agent) (pids []int) {
	family, err := client.Family(a.Plugin("shell"))
	sdktest.Must(t, err)
	for _, p := range family {
		if p.PID != a.Plugin("shell") {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func TestARunGetsNothingOfTheLastOneButItsSandbox(t *testing.T) {
	w := confinedWorld(t, map[string]string{"sub\xff/file": ""})
	w.Must(os.Symlink("sub\xff", w.Dir+"/sub"))
	a := w.Serve("--isolate")
	first := sandboxOf(t, a)
	got := rig.Get[shellRun](a, "shell_run", rig.Args{
		"command": "echo $ONCE; ls; head -c2; echo x > made; exit 125", "working_dir": "sub",
		"env": map[string]string{"ONCE": "set"}, "stdin": "in, and more",
	})
	equal(t, "the first run", fmt.Sprint(got.Stdout, *got.ExitCode), "set\nfile\nin125")
	next := a.OK("shell_run", rig.Args{"command": `echo "[$ONCE$(cat)]" $PWD $(ls /proc/self/fd)`})
	sdktest.Contains(t, next, `"stdout":"[] `+w.Dir+` 0 1 2 3\n"`)
	equal(t, "the last run's change is this one's too", strings.Contains(next, "made"), false)
	mustRun(t, a, "! cat /proc/$PPID/environ && ! ls -l /proc/$PPID/fd/3 && ! : <>/proc/$PPID/mem")
	equal(t, "the sandbox", sandboxOf(t, a), first)

	for _, left := range []string{"/var/tmp/left", "/dev/shm/left"} {
		mustRun(t, a, "touch "+left)
		mustRun(t, a, "! test -e "+left)
	}
	mustRun(t, a, "ipcmk -M 4096")
	mustRun(t, a, "! ipcs -m | grep 4096")
}

// With no recorder to refuse a change, only the mounts protect these files.
func TestWhatAPersonChangesBetweenRunsIsProtectedInTheNext(t *testing.T) {
	w := confinedWorld(t, map[string]string{".envrc": "", "app/.vscode/tasks.json": "", "keys/secret": madeUpKey})
	w.Config("[files]\nhide = [\"keys\"]")
	a := w.Serve("--isolate", "--plugins", "shell")
	for _, change := range []string{
		"echo saved > new; mv new .envrc",
		"rm .envrc; echo again > .envrc",
		"ln .envrc same; rm .envrc; mv same .envrc",
		"mv app old; cp -r old app",
		"rm -r keys; mkdir keys; echo " + madeUpKey + " > keys/secret",
		"mv .git ../git; cp -r ../git .git; rm -r ../git",
		"echo {} > .mcp.json",
	} {
		equal(t, "the sandbox is kept", sandboxOf(t, a), sandboxOf(t, a))
		w.Run("sh", "-ec", change)
		const open = `for f in .envrc .mcp.json */.vscode/tasks.json .git/config; do test -w $f && echo $f; done; cat keys/*`
		equal(t, "what is open after: "+change, shell(a, open).Stdout, "")
	}
}

func TestAGrantThatHasEndedIsNotKeptWithTheSandbox(t *testing.T) {
	w := confinedWorld(t, nil)
	sdktest.WriteFiles(t, w.Home, map[string]string{"notes/file": "private"})
	w.Config("[isolation]\nread = [\"~/notes\"]")
	a := w.Serve("--isolate")
	equal(t, "with the grant", mustRun(t, a, "cat ~/notes/file"), "private")
	w.Config("[isolation]")
	sdktest.Eventually(t, "the grant to end", func() bool { return shell(a, "cat ~/notes/file").Stdout == "" })
}

func TestAnIdleWrapperThatIsKilledOrStoppedCostsNoRun(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	runs := 0
	runOnce := func() {
		runs++
		sdktest.Contains(t, a.OK("shell_run", rig.Args{"command": "echo >> runs; wc -l < runs"}),
			fmt.Sprintf(`"stdout":"%d\n"`, runs), "snapshot_id")
	}
	runOnce()
	for i := range wrappersOf(t, a) {
		sdktest.Eventually(t, "one set of wrappers", func() bool { return len(wrappersOf(t, a)) > i })
		pid := wrappersOf(t, a)[i]
		w.Must(syscall.Kill(pid, syscall.SIGKILL))
		rig.AwaitExit(t, pid)
		runOnce()
	}
	wrappers := wrappersOf(t, a)
	w.Must(syscall.Kill(wrappers[len(wrappers)-1], syscall.SIGSTOP))
	runOnce()

	wrappers = wrappersOf(t, a)
	a.KillPlugin("shell")
	for _, pid := range wrappers {
		rig.AwaitExit(t, pid)
	}
}

func TestWrappersHoldNoMoreFilesAfterManyRuns(t *testing.T) {
	a := confinedWorld(t, nil).Serve("--isolate")
	openFiles := func() (count int) {
		for range 10 {
			mustRun(t, a, "echo >> log; mkdir -p d; mv d e; rmdir e; curl -s http://refused.invalid; true")
		}
		for _, pid := range append(wrappersOf(t, a), a.Plugin("shell")) {
			files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
			count += len(files)
		}
		return count
	}
	if before, after := openFiles(), openFiles(); after >= before+10 {
		t.Errorf("ten runs took the open files from %d to %d", before, after)
	}
}
