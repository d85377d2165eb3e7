package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// project makes a project beside the World's folder.
func project(t *testing.T, w *rig.World, name string) string {
	dir := filepath.Join(filepath.Dir(w.Dir), name)
	sdktest.WriteFiles(t, dir, map[string]string{"justfile": ""})
	return dir
}

func TestTheFirstSourceOfARootWins(t *testing.T) {
	w := probeWorld(t)
	w.Write(map[string]string{"deep/down/file": ""})
	inside := w.In(filepath.Join(w.Dir, "deep/down"))
	equal(t, "nearest project", echo(inside.Serve()).Root, w.Dir)
	for _, variable := range []string{"CLAUDE_PROJECT_DIR", "SAFE_DEV_REPO_ROOT", "LOCALMCP_ROOT", "LDS_ROOT"} {
		dir := project(t, w, variable)
		inside.Setenv(variable, dir)
		equal(t, variable, echo(inside.Serve()).Root, dir)
	}
	equal(t, "--root", echo(inside.Serve("--root", "..")).Root, filepath.Join(w.Dir, "deep"))
	sdktest.Contains(t, inside.LDS("--root", "absent").Stderr, "session root does not exist", "--root")
}

func TestWithNoProjectThereIsNoSession(t *testing.T) {
	w := probeWorld(t)
	sdktest.WriteFiles(t, w.Home, map[string]string{"justfile": "", "notes/todo": ""})
	a := w.In(filepath.Join(w.Home, "notes")).Serve()
	equal(t, "code", rpcCode(t, a, "probe_echo"), -32603)
	equal(t, "root of a rootless tool", rig.Get[echoed](a, "probe_rootless", nil).Root, "")
	for _, root := range []string{"/", w.Home, filepath.Join(w.Home, "notes"), filepath.Join(w.Dir, ".git")} {
		a.Fail("session_start", rig.Args{"root": root}, "path_not_allowed")
	}
	a.OK("session_start", rig.Args{"root": w.Dir})
	equal(t, "root", echo(a).Root, w.Dir)
}

// startInOtherProject has the agent ask for another project, which the operator allows.
func startInOtherProject(w *rig.World, a *rig.Agent, root string) {
	refusal := a.Fail("session_start", rig.Args{"root": root}, "approval_needed")
	w.Run(w.Host, "allow", regexp.MustCompile(`lds allow (\w+)`).FindStringSubmatch(refusal)[1])
	a.OK("session_start", rig.Args{"root": root})
}

func TestSessionStartCannotWidenTheGrant(t *testing.T) {
	w := probeWorld(t)
	other, hidden := project(t, w, "other"), project(t, w, "home/.hidden/project")
	worktree := filepath.Join(filepath.Dir(w.Dir), "worktree")
	w.Git("worktree", "add", "-q", worktree)
	w.Must(os.Symlink(other, filepath.Join(w.Dir, "link")))

	pinned := w.Serve("--root", w.Dir)
	pinned.Fail("session_start", rig.Args{"root": other}, "approval_needed")
	pinned.Fail("session_create", rig.Args{"root": "link"}, "approval_needed")
	pinned.Fail("session_start", rig.Args{"root": ".", "global_recipe_dir": other}, "approval_needed")
	pinned.OK("session_start", rig.Args{"root": worktree})

	free := w.Serve()
	startInOtherProject(w, free, other)
	free.Fail("session_start", rig.Args{"root": hidden}, "path_not_allowed")
	equal(t, "launched in a dot-folder", echo(w.In(hidden).Serve()).Root, hidden)

	w.Config("allowed_roots = ['" + other + "']")
	listed := w.Serve()
	listed.Fail("session_start", rig.Args{"root": w.Dir}, "approval_needed")
	listed.OK("session_start", rig.Args{"root": other})
}

func TestTheDefaultSessionBindsTheTools(t *testing.T) {
	w := probeWorld(t)
	other := project(t, w, "other")
	sdktest.WriteFiles(t, other, map[string]string{"probe-tools": "from_other"})
	w.Config(fmt.Sprintf("allowed_roots = [%q, %q]", w.Dir, other))
	a := w.Serve()
	a.Tools()
	owner := echo(a).Owner

	a.OK("session_create", rig.Args{"root": other, "alias": "b"})
	equal(t, "root after session_create", echo(a).Root, w.Dir)
	a.Fail("session_create", rig.Args{"root": other, "alias": "b"}, "alias_in_use")
	a.OK("session_start", rig.Args{"root": other, "alias": "b", "max_output": 1000, "timeout_secs": 1})
	equal(t, "root and owner after session_start", echo(a).Root+echo(a).Owner, other+owner)
	awaitListChanged(t, a)
	equal(t, "the new project's tool is listed", slices.Contains(a.Tools(), "from_other"), true)
	sdktest.Contains(t, a.OK("probe_echo", rig.Args{"text": "x", "count": 2000}), "Cut to fit 1000 bytes")
	a.Fail("probe_shell", rig.Args{"script": "sleep 600"}, "timeout")

	a.OK("session_alias_set", rig.Args{"key": "b", "alias": "c d"})
	sdktest.Contains(t, a.OK("session_describe", rig.Args{"key": "c d"}), `"root":"`+other+`"`, `"is_default":true`)
	equal(t, "the resource", readResource(t, a, "lds://sessions"), a.OK("session_list", nil))
	equal(t, "sessions", strings.Count(a.OK("session_list", nil), "session_id"), 2)
	sdktest.Contains(t, readResource(t, a, "lds://sessions/c%20d/doctor"), `"verdict":"warn"`, "not in a git repository")
	sdktest.Contains(t, readResource(t, a, "lds://sessions/absent"), "not found")
	sdktest.Contains(t, a.OK("session_info", nil), "root: "+other, "  - sh: available (",
		"  - absent-program: MISSING (-)")

	a.OK("session_close", rig.Args{"key": "c d"})
	equal(t, "code after session_close", rpcCode(t, a, "probe_echo"), -32603)
	a.OK("session_create", rig.Args{"root": other, "alias": "e"})
	equal(t, "root of the only default", echo(a).Root, other)
	a.OK("session_alias_unset", rig.Args{"alias": "e"})
	a.Fail("session_alias_unset", rig.Args{"alias": "e"}, "session_not_found")
}

func TestADeletedRootIsNamed(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	echo(a)
	w.Must(os.RemoveAll(w.Dir))
	sdktest.Contains(t, a.Fail("probe_echo", nil, "root_gone"),
		"session root path no longer exists, please call session_start again: "+w.Dir)
	sdktest.Contains(t, a.OK("session_doctor", nil), `"verdict":"fail"`)
	other := project(t, w, "other")
	startInOtherProject(w.In(other), a, other)
	a.KillPlugin("probe") // so that it must start where the host's own folder has gone
	equal(t, "root", echo(a).Root, other)
}

func awaitListChanged(t *testing.T, a *rig.Agent) {
	t.Helper()
	sdktest.Eventually(t, "tools/list_changed",
		func() bool { return len(a.Notices("notifications/tools/list_changed")) > 0 })
}
