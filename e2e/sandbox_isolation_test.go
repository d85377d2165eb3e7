//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestRunCommandGetsTheGrantsOfItsProgram(t *testing.T) {
	w := confinedWorld(t, map[string]string{"a": "a"})
	sdktest.WriteFiles(t, w.Home, map[string]string{"granted/old": ""})
	w.Config("[isolation.for.cp]\nwrite = ['~/granted']\n[isolation.for.printenv]\nenv = ['DEPLOY_*']\n")
	w.Setenv("DEPLOY_TARGET", "staging")
	a := w.Serve("--plugins", "sandbox", "--isolate", "--allow", "cp,touch,printenv,env")
	run := func(command string, args ...string) ran {
		return rig.Get[ran](a, "run_command", rig.Args{"command": command, "args": args})
	}
	run("cp", "a", w.Home+"/granted/copied")
	equal(t, "the copy", sdktest.ReadFile(t, w.Home, "granted/copied"), "a")
	sdktest.Contains(t, run("touch", w.Home+"/granted/touched").Stderr, "`lds allow ")
	_, err := os.Stat(w.Home + "/granted/touched")
	equal(t, "another program's file is absent", os.IsNotExist(err), true)
	equal(t, "the granted variable", run("printenv", "DEPLOY_TARGET").Stdout, "staging\n")
	equal(t, "it, for another program", run("env", "printenv", "DEPLOY_TARGET").Stdout, "")
}

func TestWorkspaceInfoSaysWhyBubblewrapWasPassedOver(t *testing.T) {
	w := confinedWorld(t, nil)
	sdktest.WriteFiles(
		t,
		w.Home,
		map[string]string{"bin/bwrap": "#!/bin/sh\necho 'bwrap: no namespaces here' >&2\nexit 1\n"},
	)
	w.Must(os.Chmod(w.Home+"/bin/bwrap", 0o755))
	w.Setenv("PATH", w.Home+"/bin:"+os.Getenv("PATH"))
	info := rig.Get[struct {
		Note string `json:"isolation_note"`
	}](w.Serve("--plugins", "sandbox", "--isolate"), "workspace_info", nil)
	sdktest.Contains(t, info.Note, "no namespaces here")
}

func TestAHistoryThatHasFilledItsDiskIsPruned(t *testing.T) {
	w := confinedWorld(t, map[string]string{"f": ""})
	state := w.Home + "/.local/state/lds/sandbox"
	w.Must(os.MkdirAll(state, 0o700))
	a := w.Connect("bwrap", "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", state,
		w.Host, "--plugins", "sandbox", "--allow", "sh")
	version := func(i int) string { return strings.Repeat(fmt.Sprintf("%09d\n", i), 20_000) }
	for i := range 20 {
		a.OK("write_file", rig.Args{"path": "f", "content": version(i)})
	}
	for i := range 20 {
		script := fmt.Sprint("echo ", i, " >> f")
		sdktest.Contains(t, a.OK("run_command", rig.Args{"command": "sh", "args": []string{"-c", script}}), "snapshot_id")
	}
	before := sdktest.ReadFile(t, w.Dir, "f")
	a.OK("write_file", rig.Args{"path": "f", "content": "last"})
	a.OK("sandbox_rollback", rig.Args{"path": "f"})
	equal(t, "the newest step is whole", sdktest.ReadFile(t, w.Dir, "f") == before, true)
}
