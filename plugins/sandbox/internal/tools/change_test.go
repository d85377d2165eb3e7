package tools

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

func changes(h *sdktest.Host, path string) (described []string) {
	for _, e := range sdktest.Get[[]historyEntry](h, "sandbox_history", args{"path": path}) {
		described = append(described, fmt.Sprint(e.Action, " ", e.Path, " ", e.Size))
	}
	return described
}

func idOf(h *sdktest.Host, tool string, call args) string {
	return *sdktest.Get[snapshot](h, tool, call).SnapshotID
}

func undoOK(t *testing.T, h *sdktest.Host, arguments ...string) string {
	t.Helper()
	stdout, stderr, exit := h.Command("undo", arguments...)
	if exit != 0 {
		t.Fatalf("lds undo %v: %s", arguments, stderr)
	}
	return stdout
}

func TestEditKeepsAllElse(t *testing.T) {
	h := newHost(t, fileSet{"f": "caf\xe9\r\none\r\ntwo\r\n"})
	sdktest.Must(t, os.Chmod(h.Root()+"/f", 0o741))
	sdktest.Must(t, os.Symlink("f", h.Root()+"/link"))
	got := sdktest.Get[editResult](h, "edit_file", args{"path": "link", "old_text": "one\ntwo", "new_text": "one\n2"})
	sdktest.Contains(t, got.Diff, " one\n-two\n+2\n")
	h.OK("sandbox_append", args{"path": "link", "content": "3\n"})
	h.Fail("sandbox_edit", args{"path": "f", "old_string": "\n", "new_string": ""}, edit.CodeAmbiguous)
	failed := h.Fail("apply_patch",
		args{"path": "f", "edits": []args{{"old_text": "one", "new_text": "1"}, {"old_text": "one", "new_text": "x"}}},
		edit.CodeNoMatch)
	sdktest.Contains(t, failed.Text, "edit 2 of 2")
	equal(t, sdktest.ReadFile(t, h.Root(), "link"), "caf\xe9\r\none\r\n2\r\n3\r\n")
	equal(t, allFiles(t, h)[1], "/f -rwxr----x caf\xe9\r\none\r\n2\r\n3\r\n")
	equal(t, changes(h, "x/../link"), []string{"modified f 14", "modified f 16"})
}

func TestWriteFile(t *testing.T) {
	h := newHost(t, nil)
	executable := func(call args) bool {
		call["path"], call["content"] = "a/b/run", fmt.Sprint(len(call))
		h.OK("write_file", call)
		info, err := os.Stat(h.Root() + "/a/b/run")
		sdktest.Must(t, err)
		return info.Mode()&0o100 != 0
	}
	equal(t, []bool{executable(args{"executable": true}), executable(args{}), executable(args{"executable": false})},
		[]bool{true, true, false})
	equal(t, h.OK("sandbox_write", args{"path": "a/b/run", "content": "1"}).Text,
		`{"path":"a/b/run","bytes_written":1,"snapshot_id":null}`)
	h.Fail("write_file", args{"path": "big", "content": strings.Repeat("x", 1_000_001)}, sdk.CodeTooLarge)
	h.Fail("delete_file", args{"path": "a"}, sdk.CodeInvalidArgument)
	h.OK("write_file", args{"path": "c", "content": ""})
	h.Fail("move_file", args{"source": "c", "destination": "a/b/run"}, sdk.CodeAlreadyExists)
	h.Fail("move_file", args{"source": "c", "destination": "a", "overwrite": true}, sdk.CodeAlreadyExists)
	h.Fail("move_file", args{"source": "a", "destination": "a/b/c"}, sdk.CodeInvalidArgument)
}

func TestRollbackUndoesEachKindOfChange(t *testing.T) {
	h := newHost(t, fileSet{"f": "f", "g": "g", "d/run": "#!x", "d/e/bin": "\x00\xff", "other/o": "o"})
	sdktest.Must(t, os.Symlink("../f", h.Root()+"/d/link"))
	sdktest.Must(t, os.Mkdir(h.Root()+"/d/empty", 0o700))
	_ = os.WriteFile(h.Root()+"/d/caf\xe9", nil, 0o600) // some file systems refuse the name
	before := allFiles(t, h)
	for _, c := range []struct {
		tool, path string
		call       args
	}{
		{"write_file", "new/deep/n", args{"path": "new/deep/n", "content": "n"}},
		{"write_file", "f", args{"path": "f", "content": "f", "executable": true}},
		{"sandbox_append", "d/link", args{"path": "d/link", "content": "more"}},
		{"delete_file", "d/link", args{"path": "d/link"}},
		{"delete_file", "d", args{"path": "d", "recursive": true}},
		{"move_file", "f", args{"source": "f", "destination": "x/y"}},
		{"move_file", "g", args{"source": "f", "destination": "g", "overwrite": true}},
		{"move_file", "d/run", args{"source": "d", "destination": "other", "overwrite": true}},
	} {
		h.OK(c.tool, c.call)
		after := allFiles(t, h)
		for _, want := range [][]string{before, after, before} {
			h.OK("sandbox_rollback", args{"path": c.path})
			equal(t, allFiles(t, h), want)
		}
	}
}

func TestRollbackToASnapshot(t *testing.T) {
	h := newHost(t, fileSet{"d/a": "one", "d/b": "b"})
	first := idOf(h, "write_file", args{"path": "d/a", "content": "second"})
	h.OK("delete_file", args{"path": "d", "recursive": true})
	equal(t, changes(h.Another(), ""), []string{"deleted d 7", "modified d/a 3"})
	got := sdktest.Get[rollbackResult](h, "sandbox_rollback", args{"path": "d/a", "snapshot_id": first})
	equal(t, fmt.Sprint(got.RestoredSnapshotID, got.RestoredSize, sdktest.ReadFile(t, h.Root(), "d/a")),
		fmt.Sprint(first, 3, "one"))
	h.Fail("sandbox_rollback", args{"path": "d/b", "snapshot_id": first}, sdk.CodeNotFound)
	h.Fail("sandbox_rollback", args{"path": "d/a", "snapshot_id": "../x"}, sdk.CodeNotFound)
	h.Fail("sandbox_rollback", args{"path": "never"}, sdk.CodeNotFound)
	h.OK("sandbox_rollback", args{"path": "d/b"})
	equal(t, sdktest.ReadFile(t, h.Root(), "d/b"), "b")

	h.OK("move_file", args{"source": "d/b", "destination": "c"})
	sdktest.WriteFiles(t, h.Root(), fileSet{"d/b": "the user's"})
	h.Fail("sandbox_rollback", args{"path": "c"}, change.CodeConflict)
	sdktest.Contains(t, h.OK("sandbox_history", args{"limit": 1}).Text, `"to":"c","more":true`)
}

func TestUndoSinceRestoresAnySequence(t *testing.T) {
	h := newHost(t, fileSet{"a/a": "1", "a/b/a": "2", "b": "3"})
	h.SetMode(sdk.Yolo)
	sdktest.Must(t, os.Symlink("nowhere", h.Root()+"/a/b/link"))
	random := rand.New(rand.NewPCG(5, 6))
	path := func() string {
		return []string{"a", "b", "c", "a/a", "a/b", "b/a", "c/b", "a/b/a", "c/b/a"}[random.IntN(9)]
	}
	for round := range 25 {
		before := allFiles(t, h)
		first := idOf(h, "sandbox_append", args{"path": "marker", "content": "x"})
		for i := range 12 {
			switch random.IntN(6) {
			case 0, 1:
				h.Call("write_file", args{"path": path(), "content": fmt.Sprint(round, i)})
			case 2:
				h.Call("delete_file", args{"path": path(), "recursive": true})
			case 3:
				h.Call("sandbox_rollback", args{"path": path()})
			default:
				h.Call("move_file", args{"source": path(), "destination": path(), "overwrite": true})
			}
		}
		after := allFiles(t, h)
		undoOK(t, h, "--since", first)
		equal(t, allFiles(t, h), before)
		undoOK(t, h, "last")
		equal(t, allFiles(t, h), after)
	}
}

func TestUndoRefusesWhatOthersChanged(t *testing.T) {
	h := newHost(t, fileSet{"a": "old\n", "d/m": "m"})
	first := idOf(h, "write_file", args{"path": "a", "content": "new\x1b[2J\u202E\n"})
	moved := idOf(h, "move_file", args{"source": "d", "destination": "e"})
	h.OK("write_file", args{"path": "b", "content": "b"})
	sdktest.Contains(t, undoOK(t, h), "write_file  modified a\n", "-old\n+new\\x1b[2J\\u202e\n", "moved d to e",
		"created b")
	sdktest.Contains(t, undoOK(t, h, "-n", "1", "--brief"), "created b\nThere are older")
	sdktest.Contains(t, undoOK(t, h, "show", first), "-old")

	sdktest.WriteFiles(t, h.Root(), fileSet{"a": "the user's", "e/m": "the user's"})
	before := allFiles(t, h)
	for _, arguments := range [][]string{{first}, {moved}, {"--since", "1h"}} {
		_, stderr, exit := h.Command("undo", arguments...)
		sdktest.Contains(t, stderr, "has been changed since")
		equal(t, exit, 1)
		equal(t, allFiles(t, h), before)
	}
	undoOK(t, h, "--since", "2001-01-01", "--force")
	equal(t, sdktest.ReadFile(t, h.Root(), "a")+sdktest.ReadFile(t, h.Root(), "d/m"), "old\nthe user's")
}

func TestStrictModeProtectsByEveryRoute(t *testing.T) {
	h := newHost(t, fileSet{"pkg/justfile": "a", "plain": "a", "draft/mcp.json": "a", ".cursor/notes": "n"})
	sdktest.Must(t, os.Symlink("pkg/justfile", h.Root()+"/alias"))
	h.SetMode(sdk.Yolo)
	h.OK("sandbox_append", args{"path": "pkg/justfile", "content": "b"})
	h.SetMode(sdk.Strict)
	before := allFiles(t, h)
	for tool := range strings.FieldsSeq(`write_file sandbox_write sandbox_append edit_file sandbox_edit apply_patch
		replace_in_files sandbox_rollback`) {
		h.Fail(tool, withPath("pkg/justfile")[tool], requests.CodeNeeded)
		h.Fail(tool, withPath("alias")[tool], requests.CodeNeeded)
	}
	h.Fail("sandbox_rollback", args{"path": "."}, requests.CodeNeeded)
	h.Fail("delete_file", args{"path": "pkg", "recursive": true}, requests.CodeNeeded)
	for _, move := range [][2]string{
		{"pkg", "lib"}, {"plain", "new/.env"}, {"draft", "pkg"}, {"draft", "new/.vscode"}, {"draft", ".cursor"},
	} {
		h.Fail("move_file", args{"source": move[0], "destination": move[1], "overwrite": true}, requests.CodeNeeded)
	}
	equal(t, allFiles(t, h), before)
	equal(t, len(changes(h, "")), 1)
}

func TestWorktreesBelongToTheirOwner(t *testing.T) {
	h := newHost(t, nil)
	sdktest.InitRepo(t, h.Root(), fileSet{"a": "a"})
	h.Wire.Settings.AllowedCommands = []string{"pwd"}
	other := h.Another()
	repo, _ := roots.FindCheckout(h.Root())
	for _, dir := range []string{h.Root() + "/nested", sdktest.TempDir(t) + "/beside"} {
		sdktest.Git(t, h.Root(), "worktree", "add", "-q", dir)
		sdktest.Must(t, claims.Open(h.Session(), repo).Take(t.Context(), claims.Worktree(dir)))
		h.OK("write_file", args{"path": dir + "/new/b", "content": "b"})
		sdktest.Contains(t, h.OK("run_command", args{"command": "pwd", "cwd": dir}).Text, dir)
		other.Fail("write_file", args{"path": dir + "/a", "content": "b"}, sdk.CodeNotOwned)
		other.Fail("run_command", args{"command": "pwd", "cwd": dir}, sdk.CodeNotOwned)
		h.OK("sandbox_rollback", args{"path": dir + "/new/b"})
		h.OK("write_file", args{"path": dir + "/c", "content": "c"})
	}
	other.Fail("sandbox_rollback", args{"path": "nested/c"}, sdk.CodeNotOwned)
	equal(t, []int{len(changes(h, "")), len(changes(other, ""))}, []int{6, 0})
}
