//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// on returns the arguments with which bwrap runs lds as on a machine that its flags describe.
func on(machine string, w *rig.World, args ...string) []string {
	return append(append(strings.Fields("--dev-bind / / --unshare-user --die-with-parent "+machine), w.Host), args...)
}

func TestAMachineWithoutUserNamespacesHasAShell(t *testing.T) {
	const machine = "--disable-userns"
	w := confinedWorld(t, map[string]string{"src/a": ""})
	if out := w.Try(w.Command("bwrap", on(machine, w, "--version")...)); out.Exit != 0 {
		unavailable(t, "bwrap "+machine, out.Stderr)
	}
	setup := w.Try(w.Command("bwrap", on(machine, w, "setup", "claude-code", "--yes")...))
	if strings.Contains(setup.Stderr, "Linux 6.2") {
		unavailable(t, "Landlock", setup.Stderr)
	}
	sdktest.Contains(t, setup.Stdout+setup.Stderr, "On this machine, isolation: landlock", "Claude Code is set up")

	sdktest.WriteFiles(t, w.Home, map[string]string{"notes": madeUpKey})
	a := w.Connect("bwrap", on(machine, w, "--isolate")...)
	mustRun(t, a, "touch src/b && ! cat "+w.Home+"/notes && ! touch "+w.Dir+"/.git/hooks/pre-push")
	a.OK("git_worktree_add", rig.Args{"name": "mine", "branch": "mine"})
	got := rig.Get[shellRun](a, "shell_run", rig.Args{"command": "mkdir new && git status --short", "working_dir": "mine"})
	equal(t, "work at the top of a worktree, beside "+got.Stderr, got.passed(), true)
	sdktest.Contains(t, shell(a, "exec 3<>/dev/tcp/127.0.0.1/0").Stderr, "not even loopback")

	// gh needs a Unix socket, so tools take its place.
	code := []string{"--isolate", "--profile", "code"}
	sdktest.Contains(
		t,
		strings.Join(w.Connect("bwrap", on(machine, w, code...)...).Tools(), " "),
		"gh_read",
		"gh_pr_create",
	)
}

func TestAMachineWithAMaskedProcHasAShell(t *testing.T) {
	const machine = "--unshare-pid --proc /proc --ro-bind /dev/null /proc/cmdline"
	w := confinedWorld(t, nil)
	w.Setenv("WITHHELD", madeUpKey)
	sdktest.Contains(
		t,
		w.Try(w.Command("bwrap", on(machine, w, "--isolate", "doctor")...)).Stdout,
		"hold, as tried just now",
	)
	a := w.Connect("bwrap", on(machine, w, "--isolate")...)
	mustRun(t, a, "touch new && test -e /proc/self/exe && ! grep -s "+madeUpKey+" /proc/*/environ")
}

// A bwrap that opens too much stands for a backend that does not do what it is told.
func TestSetupStopsAtAPromiseThatDoesNotHold(t *testing.T) {
	w := confinedWorld(t, nil)
	sdktest.WriteFiles(t, w.Home, map[string]string{"bin/bwrap": "#!/bin/bash\n" +
		`[ "$1" = --args ] && set -- "$1" "$2" --bind ` + w.Home + " " + w.Home + ` "${@:3}"` + "\n" +
		"exec " + needBubblewrap(t) + ` "$@"` + "\n"})
	w.Setenv("PATH", w.Home+"/bin:"+os.Getenv("PATH"))
	out := w.LDS("setup", "claude-code", "--yes")
	sdktest.Contains(t, out.Stderr, "nothing was changed", "can write outside the project")
	equal(t, "the project's files", w.Git("status", "--short", "--ignored"), "")
}
