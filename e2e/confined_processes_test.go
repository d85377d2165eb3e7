//go:build linux

package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestWhatACommandLeavesRunningGoesOn(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	job, daemon := rig.NewSleeper(), rig.NewSleeper()

	started := rig.Get[shellRun](a, "shell_run", rig.Args{
		"command": string(job) + " & echo $! > pid; echo begun; exit 3", "timeout_secs": 2,
	})
	equal(t, "the command's own end", fmt.Sprint(started.Stdout, *started.ExitCode), "begun\n3")
	detached := shell(a, "setsid -f "+string(daemon)+" >/dev/null 2>&1")
	sdktest.Contains(t, mustRun(t, a, "sleep 2; ps -o args= -p $(cat pid)"), string(job)) // past its command's limit
	equal(t, "another agent sees it", shell(w.Serve("--isolate"), "pgrep -xf '"+string(job)+"'").Stdout, "")

	mustRun(t, a, "kill $(cat pid)")
	sdktest.Contains(t, a.OK("shell_logs", rig.Args{"task_id": started.ID, "wait_for": "never"}),
		`"state":"finished"`, `"exit_code":3`, `"path":"pid"`)
	equal(t, "the daemon runs", daemon.Running(), true)
	a.OK("shell_stop", rig.Args{"task_id": detached.ID})
	daemon.AwaitEnd(t)

	mustRun(t, a, string(daemon)+" &")
	w.Must(a.Close())
	daemon.AwaitEnd(t)
}

func TestATerminalTakesKeys(t *testing.T) {
	for _, mode := range []string{"--isolate", "--yolo"} {
		t.Run(mode, func(t *testing.T) {
			a := confinedWorld(t, nil).Serve(mode)
			got := rig.Get[shellRun](
				a,
				"shell_run",
				rig.Args{"command": "stty size; test -t 2 -a -c $(tty) && echo >/dev/tty yes", "tty": true},
			)
			equal(t, "the screen, beside "+got.Stderr, got.Stdout, "40 120\nyes\n")

			const prompts = `read -rsp 'Word: ' word; read -rsn3 key; printf '%s %q\n' "$word" "$key"; ` +
				`trap 'echo caught; exit 7' INT; echo armed; read -r`
			id := rig.Get[shellRun](a, "shell_run", rig.Args{"command": prompts, "tty": true, "wait_for": "Word: "}).ID
			a.Fail("shell_input", rig.Args{"task_id": id, "keys": []string{"sideways"}}, "invalid_argument")
			a.OK("shell_input", rig.Args{"task_id": id, "text": "héllo", "keys": []string{"Enter", "up"}})
			sdktest.Eventually(t, "the keys to be read", func() bool {
				return strings.Contains(a.OK("shell_logs", rig.Args{"task_id": id, "tail": 5}), `héllo $'\\E[A'\narmed`)
			})
			a.OK("shell_input", rig.Args{"task_id": id, "keys": []string{"ctrl-c"}})
			sdktest.Contains(t, a.OK("shell_logs", rig.Args{"task_id": id, "wait_for": "never", "tail": 5}),
				"caught", `"exit_code":7`)
		})
	}
}

func TestWithoutATerminalNothingWaitsForAnEditor(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Git("config", "core.editor", "sleep 600;")
	a := w.Serve("--isolate")
	equal(t, "editors", mustRun(t, a, "git var GIT_EDITOR; git var GIT_PAGER; echo $EDITOR"), "true\ncat\ntrue\n")
}

func TestARunawayCommandIsStoppedAndTheLimitNamed(t *testing.T) {
	w := confinedWorld(t, nil)
	w.Config("[isolation]\nmemory_mb = 100\nprocesses = 60\nfree_disk_mb = 100_000_000")
	a := w.Serve("--isolate")
	bystander := rig.NewSleeper()
	mustRun(t, a, string(bystander)+" &")
	// Each of these stops by itself a little over its limit.
	for limit, command := range map[string]string{
		"memory_mb":    sdktest.Need(t, "python3") + ` -c 'import time; x = b"x" * (200 << 20); time.sleep(20)'`,
		"processes":    "for i in $(seq 80); do sleep 20 & done; wait",
		"free_disk_mb": "for i in $(seq 200); do head -c 500000 /dev/urandom; sleep 0.05; done > /tmp/big",
	} {
		got := shell(a, command)
		sdktest.Contains(t, got.Stderr, limit+" under [isolation]")
		equal(t, "the exit code", *got.ExitCode, 137)
	}
	sdktest.Contains(t, shell(a, "head -c 50000000 /dev/zero > /dev/shm/big").Stderr, "No space left")
	equal(t, "another run goes on", bystander.Running(), true)
}

func TestSocketsThatComeAndGoStopNoCommand(t *testing.T) {
	w := confinedWorld(t, nil)
	// The temp folders are private in any case, so the sockets are in a granted folder.
	dir := w.SocketDir()
	w.Config(fmt.Sprintf("[isolation]\nread = [%q]", dir))
	w.Must(os.Mkdir(dir+"/s", 0o755))
	a := w.Serve("--isolate")
	done := make(chan struct{})
	var churn sync.WaitGroup
	defer churn.Wait()
	defer close(done)
	churn.Go(func() {
		for i, ticks := 0, time.Tick(5*time.Millisecond); ; i++ {
			listener, err := net.Listen("unix", fmt.Sprint(dir, "/s/", i))
			if err != nil {
				t.Error(err)
				return
			}
			select {
			case <-done:
				_ = listener.Close()
				return
			case <-ticks:
				_ = listener.Close()
			}
		}
	})
	for range 20 {
		equal(t, "the output", mustRun(t, a, "echo ran"), "ran\n")
	}
}

func TestAnotherUsersSocketStopsNoCommandOfRoots(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the tests were not started as root")
	}
	w := confinedWorld(t, nil)
	dir := w.SocketDir()
	w.Config(fmt.Sprintf("[isolation]\nread = [%q]", dir))
	w.Must(os.Mkdir(dir+"/theirs", 0o700))
	listener, err := net.Listen("unix", dir+"/theirs/socket")
	w.Must(err)
	defer func() { _ = listener.Close() }()
	w.Must(os.Chown(dir+"/theirs", nobody, nobody))
	equal(t, "the output", mustRun(t, w.Serve("--isolate"), "echo ran"), "ran\n")
}

func TestACommandsTimersAreAsPreciseAsUsual(t *testing.T) {
	w := confinedWorld(t, nil)
	for _, flag := range []string{"--isolate", "--yolo"} {
		equal(t, "the slack under "+flag, mustRun(t, w.Serve(flag), "cat /proc/self/timerslack_ns"), "50000\n")
	}
}
