package tools

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAFileThatIsHeldOpenIsSharedWithOthers(t *testing.T) {
	listened(t)
	h := newRepo(t, fileSet{"log": "old\n", "state": "old\n"})
	before := workFiles(t, h)
	server := startShell(t, h, sdk.Run{Background: true})
	server.do("exec 3>>log; echo one >&3")
	edit := idOf(h, "edit_file", replacing("log", "old", "edited"))
	server.do("echo two >&3")
	equal(t, sdktest.ReadFile(t, h.Root(), "log"), "edited\none\ntwo\n")
	id := server.end().SnapshotID
	rollBackWhole(h, id)
	equal(t, sdktest.ReadFile(t, h.Root(), "log"), "edited\none\n")
	undoOK(t, h, "--since", edit)
	equal(t, sdktest.ReadFile(t, h.Root(), "log"), "old\none\n")
	undoOK(t, h, "--since", id)
	equal(t, workFiles(t, h), before)
}

func TestWhatOthersDidWhileARunHadDeletedAFileIsNotItsOwn(t *testing.T) {
	listened(t)
	h := newRepo(t, fileSet{"f": "orig"})
	server := startShell(t, h, sdk.Run{Background: true})
	server.do("rm f")
	server.settle()
	sdktest.WriteFiles(t, h.Root(), fileSet{"f": "a person's"})
	h.OK("delete_file", args{"path": "f"})
	server.do("echo new > f")
	sdktest.Contains(t, undoOK(t, h, "show", server.end().SnapshotID), "=== deleted f", "-orig", "=== created f", "+new")
}

func TestAddingToALargeFileStoresLittle(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		for _, config := range []string{"", "[sandbox]\nhistory_mb = 16"} {
			large := strings.Repeat("line\n", 1<<20)
			h := newRepo(t, fileSet{".gitignore": "log\n"})
			h.SetConfig(config)
			sdktest.WriteFiles(t, h.Root(), fileSet{"log": large})
			sh(t, h, "echo 1 >> log")
			h.OK("sandbox_append", args{"path": "log", "content": "2\n"})
			sh(t, h, "echo 3 >> log; chmod 600 log")
			equal(t, stepsSize(t, h) < 10_000, true)
			sh(t, h, "echo 4 >> log; : > log")
			undoWhole(t, h, "last")
			equal(t, sdktest.ReadFile(t, h.Root(), "log") == large+"1\n2\n3\n", true)
			undoWhole(t, h, "--since", "1h")
			equal(t, sdktest.ReadFile(t, h.Root(), "log") == large, true)
		}
	})
}

// stepsSize returns the size of all that the steps keep.
func stepsSize(t *testing.T, h *sdktest.Host) (size int64) {
	for _, path := range stepFiles(t, h) {
		stored, _ := strconv.ParseInt(strings.TrimSuffix(path[strings.LastIndex(path, "-")+1:], ".step"), 16, 64)
		size += stored
	}
	return size
}

func TestWhatAnAgentMayNotMakeIsRefusedOrMovedOut(t *testing.T) {
	listened(t)
	h := newRepo(t, fileSet{"draft/settings.json": "{}", ".env.example": "A=1", "real": ""})
	sdktest.Must(t, os.Symlink("real", h.Root()+"/.envrc"))
	sdktest.Must(t, os.Symlink("later", h.Root()+"/opencode.json"))
	before := workFiles(t, h)
	for _, script := range []string{
		"echo > .mcp.json", "mv draft .claude", "ln -s draft .vscode", "rm .envrc", "echo > later", "ln real draft/.envrc",
		"cp .env.example .env", "touch Justfile",
	} {
		ran := sh(t, h, "("+script+") || echo refused")
		sdktest.Contains(t, ran.Stdout+ran.Stderr, "refused", "is protected")
		equal(t, workFiles(t, h), before)
	}
	ran := sh(t, h, "git init -q kept; git init -q gone; rm -rf gone; mv kept moved")
	sdktest.Contains(t, ran.Stderr, `"moved/.git" was moved into the undo history`)
	equal(t, sh(t, h, "ls -A moved").Stdout, "")
	sdktest.Contains(t, undoOK(t, h), "deleted moved/.git/info/exclude")

	h.Wire.Settings.AnyCommand = true
	ran = sh(t, h, "cp .env.example .env; touch justfile .safe-dev.toml .mcp.json")
	equal(t, fmt.Sprint(ran.Changed), "[{.env added} {.safe-dev.toml added} {justfile added}]")
}

func TestTheListenerPassesOnStatusAndSignals(t *testing.T) {
	listened(t)
	h := newHost(t, nil)
	for script, want := range map[string]string{"exit 7": "exit status 7", "kill -TERM $$": "signal: terminated"} {
		s := startShell(t, h, sdk.Run{})
		fmt.Fprintln(s.input, script)
		equal(t, fmt.Sprint(s.cmd.Wait()), want)
	}
	s := startShell(t, h, sdk.Run{})
	s.do("trap 'echo > last-words; exit 3' TERM")
	fmt.Fprintln(s.input, "echo; while :; do sleep 1; done")
	_, _ = s.replies.ReadByte()
	sdktest.Must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	equal(t, fmt.Sprint(s.cmd.Wait(), s.end().Changed), "exit status 3 [{last-words added}]")
}

func TestPruningDropsBuildsBeforeADraft(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{".gitignore": "app\n"})
		h.SetConfig("[sandbox]\nhistory_mb = 4")
		draft := strings.Repeat("words ", 50_000)
		sdktest.WriteFiles(t, h.Root(), fileSet{"draft.md": draft})
		deleted := sh(t, h, "rm draft.md").SnapshotID
		var builds []string
		for range 12 {
			builds = append(builds, sh(t, h, "head -c 700000 /dev/urandom > app").SnapshotID)
		}
		equal(t, stepsSize(t, h) <= 4<<20, true)
		rollBackWhole(h, deleted)
		equal(t, sdktest.ReadFile(t, h.Root(), "draft.md") == draft, true)
		back := sdktest.Get[rollbackResult](h, "sandbox_rollback", args{
			"snapshot_id": builds[1], "path": "app", "force": true,
		})
		sdktest.Contains(t, fmt.Sprint(back.Warnings), "no longer has its old content")
	})
}

func TestReadOnlyFoldersAreUndoneWithoutRoot(t *testing.T) {
	if !onSmallDisk(t) {
		return
	}
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"locked/a": "a", "locked/in/b": "b"})
		t.Cleanup(func() { history.RemoveAll(h.Root() + "/locked") })
		sh(t, h, "chmod -R a-w locked")
		before := workFiles(t, h)
		for _, script := range []string{
			"mkdir -p mod/x; echo > mod/x/f; chmod -R a-w mod",
			"chmod -R u+w locked; rm -r locked",
			"chmod u+w locked; rm -f locked/a; echo > locked/new; chmod u-w locked",
		} {
			rollBackWhole(h, sh(t, h, script).SnapshotID)
			equal(t, []any{script, workFiles(t, h)}, []any{script, before})
		}
	})
}

func TestAFullDisk(t *testing.T) {
	if !onSmallDisk(t) {
		return
	}
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"f": "f", "draft": "draft"})
		isFull := func() bool { return history.RoomAt(h.Root()).IsFull() }
		draft := sh(t, h, "rm draft").SnapshotID
		before := workFiles(t, h)

		filled := sh(t, h, "echo changed > f; cat /dev/zero > filler")
		equal(t, []any{isFull(), filled.CannotUndo}, []any{true, []string{}})
		steps := len(stepFiles(t, h))
		h.Fail("write_file", args{"path": "large", "content": strings.Repeat("x", 900_000)}, sdk.CodeIO)
		equal(t, len(stepFiles(t, h)), steps)
		rollBackWhole(h, filled.SnapshotID)
		equal(t, []any{isFull(), workFiles(t, h)}, []any{false, before})

		sh(t, h, "cat /dev/zero > filler")
		sdktest.Contains(t, fmt.Sprint(sh(t, h, "rm filler").CannotUndo), "filler (deleted to free the full disk)")
		equal(t, isFull(), false)
		sh(t, h, "cat /dev/zero > filler")
		sdktest.Contains(t, h.OK("delete_file", args{"path": "filler"}).Text, "the disk is full")
		equal(t, isFull(), false)
		rollBackWhole(h, draft)
		equal(t, sdktest.ReadFile(t, h.Root(), "draft"), "draft")
	})
}

func TestAChangeWithNoRoomToSaveItFailsUntilItIsWaived(t *testing.T) {
	if !onSmallDisk(t) {
		return
	}
	listened(t)
	h := newRepo(t, nil)
	sdktest.WriteFiles(t, h.Root(), fileSet{"app.db": strings.Repeat("d", 14<<20)})
	const update = "printf X | dd of=app.db conv=notrunc; head -c 1 app.db"
	refused := sh(t, h, update)
	sdktest.Contains(t, refused.Stderr, `"app.db" was not changed, because there is no room`)
	equal(t, refused.Stdout, "d")
	sdktest.Contains(t, fmt.Sprint(refused.CannotUndo), "lds allow "+allowPending(t, h, "unsaved", h.Root()+"/app.db"))
	waived := sh(t, h, update)
	sdktest.Contains(
		t,
		waived.Stdout+fmt.Sprint(waived.CannotUndo),
		"X[app.db (there was no room to save it, and the user waived",
	)
}
