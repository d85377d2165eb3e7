package tools

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

// newRepo returns a strict host that may run sh, in a repository with content committed.
func newRepo(t *testing.T, content fileSet) *sdktest.Host {
	h := newHost(t, nil)
	sdktest.InitRepo(t, h.Root(), content)
	h.Wire.Settings.AllowedCommands = []string{"sh"}
	return h
}

func sh(h *sdktest.Host, script string) run.Result {
	return sdktest.Get[run.Result](h, "run_command", args{"command": "sh", "args": []string{"-c", script}})
}

// workFiles is allFiles without the top's git folder.
func workFiles(t *testing.T, h *sdktest.Host) []string {
	return slices.DeleteFunc(allFiles(t, h), func(line string) bool {
		return strings.HasPrefix(line, "/.git/") || strings.HasPrefix(line, "/.git ")
	})
}

func rollBackWhole(h *sdktest.Host, id string) rollbackResult {
	return sdktest.Get[rollbackResult](h, "sandbox_rollback", args{"snapshot_id": id})
}

// beginRun starts a run as another plugin would, and returns what ends it.
func beginRun(t *testing.T, h *sdktest.Host, what sdk.Run) func() sdk.Changes {
	id, err := record.Recorder{}.Begin(t.Context(), h.Session(), "other_tool", nil, what)
	sdktest.Must(t, err)
	return func() sdk.Changes {
		changes, err := record.Recorder{}.End(t.Context(), h.Session(), id)
		sdktest.Must(t, err)
		return changes
	}
}

func stateSize(t *testing.T, h *sdktest.Host) (size int64) {
	sdktest.Must(t, filepath.Walk(h.Session().StateDir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	return size
}

func TestARunIsUndoneExactly(t *testing.T) {
	h := newRepo(t, fileSet{
		".gitignore": "*.local\nnode_modules\n", ".gitattributes": "*.up filter=up\n*.crlf text eol=crlf\n",
		"clean": "clean\n", "dirty": "old\n", "a.up": "lower\n", "a.crlf": "1\n2\n", "d/e/run": "#!x", "justfile": "a:\n",
	})
	module := sdktest.TempDir(t)
	sdktest.InitRepo(t, module, fileSet{"m": "module\n"})
	sdktest.Git(t, h.Root(), "-c", "protocol.file.allow=always", "submodule", "add", "-q", module, "sub")
	sdktest.Git(t, h.Root(), "config", "filter.up.smudge", "tr a-z A-Z")
	sdktest.Git(t, h.Root(), "config", "filter.up.clean", "tr A-Z a-z")
	sdktest.WriteFiles(t, h.Root(), fileSet{"dirty": "uncommitted\n", "new/file": "untracked", "x.local": "ignored"})
	sh(h, "rm a.up a.crlf; git checkout -q a.up a.crlf; chmod 751 d/e/run; mkdir -m 750 empty; chmod 770 d; ln -s d link")
	equal(t, sdktest.ReadFile(t, h.Root(), "a.up")+sdktest.ReadFile(t, h.Root(), "a.crlf"), "LOWER\n1\r\n2\r\n")
	sdktest.Must(t, os.RemoveAll(h.Session().StateDir+"/sandbox"))

	before := workFiles(t, h)
	sdktest.WriteFiles(t, h.Root(), fileSet{"node_modules/p/index.js": "x"})
	ran := sh(h, "rm -rf ./*")
	equal(t, ran.CannotUndo, []string{"node_modules (a folder that git ignores)"})
	sdktest.Contains(t, fmt.Sprint(ran.Changed), "{d/e/run deleted}", "{empty deleted}", "{x.local deleted}")
	equal(t, rollBackWhole(h, ran.SnapshotID).Warnings, nil)
	equal(t, workFiles(t, h), before)
	equal(t, sh(h, "git -C sub status --short; true").Changes, sdk.Changes{})
}

func TestAnySequenceOfRunsIsUndone(t *testing.T) {
	// With this many files the checkout is watched, and not scanned.
	content := fileSet{"a/a": "1", "a/b/a": "2", "b": "3"}
	for i := range 520 {
		content[fmt.Sprint("many/", i%4, "/", i)] = ""
	}
	h := newRepo(t, content)
	random := rand.New(rand.NewPCG(7, 8))
	path := func() string {
		return []string{"a", "b", "c", "a/a", "a/b", "b/a", "c/b", "a/b/a", "c/b/a", "many/1/x"}[random.IntN(10)]
	}
	for round := range 40 {
		commands := []string{fmt.Sprint("echo ", round, " > marker")}
		for i := range 1 + random.IntN(6) {
			commands = append(commands, []string{
				fmt.Sprint("echo ", i, " > ", path()), "mkdir -p " + path(), "rm -rf " + path(), "mv " + path() + " " + path(),
				"ln -s nowhere " + path(), "chmod 7" + fmt.Sprint(10+random.IntN(8)) + " " + path(),
			}[random.IntN(6)])
		}
		script := strings.Join(commands, "; ")
		before := workFiles(t, h)
		id := sh(h, script).SnapshotID
		after := workFiles(t, h)
		rollBack := func() rollbackResult {
			back := rollBackWhole(h, id)
			if got := workFiles(t, h); !slices.Equal(got, before) {
				t.Fatalf("%s\ngot  %.600q\nwant %.600q", script, got, before)
			}
			return back
		}
		undoOK(t, h, *rollBack().SnapshotID)
		equal(t, workFiles(t, h), after)

		// What is back already, in part or in whole, is no obstacle. The run may not have changed this path.
		h.Call("sandbox_rollback", args{"snapshot_id": id, "path": path()})
		rollBack()
		equal(t, rollBack().Changed, nil)
		sh(h, script)
	}
}

func TestACleanCheckoutIsNotCopied(t *testing.T) {
	content := fileSet{".gitattributes": "*.crlf text eol=crlf\n"}
	for i := range 12 {
		content[fmt.Sprint(i, ".txt")] = strings.Repeat(fmt.Sprintln(i), 400_000)
		content[fmt.Sprint(i, ".crlf")] = strings.Repeat(fmt.Sprint(i, "\r\n"), 20_000)
	}
	h := newRepo(t, content)
	before := workFiles(t, h)
	id := sh(h, "rm *.txt *.crlf").SnapshotID
	if size := stateSize(t, h); size > 1<<20 {
		t.Errorf("the state folder has %d bytes", size)
	}
	rollBackWhole(h, id)
	equal(t, slices.Equal(workFiles(t, h), before), true)
}

func TestWhatCannotBeUndoneIsNamed(t *testing.T) {
	h := newRepo(t, fileSet{".gitignore": "*.db\nbuild\n", "f": "f"})
	h.SetConfig("[sandbox]\nhistory_mb = 8\n[files]\nhide = ['*.pem']")
	large := strings.Repeat("x", 3<<20)
	sdktest.WriteFiles(t, h.Root(), fileSet{"a.db": large, "large": large, "build/o": "o", "key.pem": "secret"})
	ran := sh(h, "echo >> a.db; rm large key.pem .gitignore; echo > build/p")
	equal(t, ran.Changed, []sdk.Change{
		{Path: ".gitignore", Kind: "deleted"}, {Path: "a.db", Kind: "modified"}, {Path: "large", Kind: "deleted"},
	})
	equal(t, ran.MoreChanged, 1)
	equal(t, ran.CannotUndo, []string{"a.db (ignored by git, and over 1 MB)", "large (over 2097152 bytes)"})
	if text := h.OK("sandbox_rollback", args{"snapshot_id": ran.SnapshotID}).Text; strings.Contains(text, "pem") {
		t.Errorf("a hidden file is named: %s", text)
	}
	equal(t, sdktest.ReadFile(t, h.Root(), "key.pem")+sdktest.ReadFile(t, h.Root(), "build/o"), "secreto")
	sdktest.Contains(t, fmt.Sprint(sh(h, "rm -rf .git f").CannotUndo), ".git (a repository's git folder)", "f (its old")

	h.SetConfig("[sandbox]\nrecord_runs = false")
	equal(t, sh(h, "echo > unrecorded").Changes, sdk.Changes{})
}

func TestRunsOutsideGitAndCutShortAreSteps(t *testing.T) {
	h := newHost(t, fileSet{"f": "f", "d/g": "g"})
	h.SetMode(sdk.Yolo)
	before := allFiles(t, h)
	timedOut := sdktest.Get[run.Result](h, "run_command",
		args{"command": "sh", "args": []string{"-c", "rm -r d; sleep 60"}, "timeout_ms": 1000})
	rollBackWhole(h, timedOut.SnapshotID)
	equal(t, allFiles(t, h), before)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(h.Root() + "/f"); err == nil && ctx.Err() == nil; {
			_, err = os.Stat(h.Root() + "/f")
		}
	}()
	h.CallContext(ctx, "run_command", args{"command": "sh", "args": []string{"-c", "rm f; sleep 60"}})
	sdktest.Eventually(t, "the step", func() bool { return len(changes(h, "f")) == 1 })
	undoOK(t, h, "last")
	equal(t, allFiles(t, h), before)

	killed := h.Another()
	beginRun(t, killed, sdk.Run{Summary: "clean"})
	sdktest.Must(t, os.RemoveAll(h.Root()+"/d"))
	equal(t, len(changes(h, "d")), 2)
	killed.Stop()
	sdktest.Contains(t, undoOK(t, h, "last"), "other_tool clean (interrupted)")
	equal(t, allFiles(t, h), before)
}

func TestABackgroundRunHasOnlyItsOwnChanges(t *testing.T) {
	h := newRepo(t, fileSet{"edited": "1", "both": "1", "d/moved": "m", "gone/g": "g", "later": "1", "first": "1"})
	end := beginRun(t, h, sdk.Run{Dir: h.Root()})
	sdktest.WriteFiles(t, h.Root(), fileSet{"own": "run", "first": "run"})
	for _, name := range []string{"edited", "both", "first", "made/here"} {
		h.OK("write_file", args{"path": name, "content": "tool"})
	}
	h.OK("move_file", args{"source": "d", "destination": "e"})
	h.OK("delete_file", args{"path": "gone", "recursive": true})
	foreground := sh(h, "echo 2 > later")
	equal(t, foreground.Changed, []sdk.Change{{Path: "later", Kind: "modified"}})
	sdktest.WriteFiles(t, h.Root(), fileSet{"both": "run"})
	got := end()
	equal(t, fmt.Sprint(got.Changed), "[{both modified} {first modified} {own added}]")
	sdktest.Contains(t, fmt.Sprint(got.CannotUndo), foreground.SnapshotID)
	rollBackWhole(h, got.SnapshotID)
	for name, want := range (fileSet{"both": "tool", "first": "1", "edited": "tool", "e/moved": "m", "later": "2\n"}) {
		equal(t, sdktest.ReadFile(t, h.Root(), name), want)
	}
}

func TestARunOfSomePathsHasThoseAlone(t *testing.T) {
	h := newRepo(t, fileSet{".gitignore": "out\n", "other": "1"})
	sdktest.WriteFiles(t, h.Root(), fileSet{"out/old": "old"})
	end := beginRun(t, h, sdk.Run{Dir: h.Root(), Paths: []string{h.Root() + "/out/old", h.Root() + "/a/b/new"}})
	sdktest.WriteFiles(t, h.Root(), fileSet{"out/old": "new", "a/b/new": "new", "other": "2"})
	got := end()
	equal(t, fmt.Sprint(got.Changed), "[{a/b/new added} {out/old modified}]")
	rollBackWhole(h, got.SnapshotID)
	equal(t, sh(h, "ls; cat out/old other").Stdout, "other\nout\nold2")
}

func TestARunCoversTheAgentsWorktrees(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a", ".gitignore": ".worktrees\n"})
	repo, _ := roots.FindCheckout(h.Root())
	other := h.Another()
	for name, owner := range map[string]*sdktest.Host{"mine": h, "theirs": other} {
		dir := h.Root() + "/.worktrees/" + name
		sdktest.Git(t, h.Root(), "worktree", "add", "-q", dir)
		sdktest.Must(t, claims.Open(owner.Session(), repo).Take(t.Context(), claims.Worktree(dir)))
	}
	ran := sh(h, "rm a .worktrees/*/a")
	equal(t, fmt.Sprint(ran.Changed), "[{a deleted} {.worktrees/mine/a deleted}]")
	rollBackWhole(h, ran.SnapshotID)
	equal(t, sh(h, "ls a .worktrees/*/a").Stdout, ".worktrees/mine/a\na\n")

	inside := sdktest.Get[run.Result](h, "run_command",
		args{"command": "sh", "args": []string{"-c", "echo b > a"}, "working_dir": "mine"})
	equal(t, inside.Changed, []sdk.Change{{Path: "a", Kind: "modified"}})
	other.Fail("sandbox_rollback", args{"snapshot_id": inside.SnapshotID}, sdk.CodeNotOwned)
	equal(t, rollBackWhole(h, inside.SnapshotID).Changed, []sdk.Change{{Path: ".worktrees/mine/a", Kind: "modified"}})
}

func TestARunAtTheTopOfABareRepositoryCoversItsWorktrees(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a"})
	top := sdktest.TempDir(t)
	sdktest.Git(t, top, "clone", "-q", "--bare", h.Root(), ".bare")
	sdktest.WriteFiles(t, top, fileSet{".git": "gitdir: ./.bare\n"})
	sdktest.Git(t, top, "worktree", "add", "-q", "work")
	sdktest.WriteFiles(t, top, fileSet{"work/a": "uncommitted"})
	h.Wire.Root = top
	ran := sh(h, "rm work/a")
	equal(t, fmt.Sprint(ran.Changed), "[{work/a deleted}]")
	h.Fail("sandbox_rollback", args{"snapshot_id": ran.SnapshotID}, sdk.CodeNotOwned)
	repo, _ := roots.FindCheckout(top)
	sdktest.Must(t, claims.Open(h.Session(), repo).Take(t.Context(), claims.Worktree(top+"/work")))
	rollBackWhole(h, ran.SnapshotID)
	equal(t, sdktest.ReadFile(t, top, "work/a"), "uncommitted")
}

func TestRollingBackARunWritesNoProtectedFile(t *testing.T) {
	h := newRepo(t, fileSet{"justfile": "user", ".env": "user", "f": "f"})
	exists := func(name string) bool { _, err := os.Lstat(h.Root() + "/" + name); return err == nil }

	// What a run changed or made stays, and the rest is undone.
	back := rollBackWhole(h, sh(h, "echo run > justfile; echo run > new.just; rm f").SnapshotID)
	equal(t, len(back.Warnings), 2)
	equal(t, []any{sdktest.ReadFile(t, h.Root(), "justfile"), exists("new.just"), exists("f")}, []any{"run\n", true, true})

	// What it deleted comes back, once.
	id := sh(h, "rm .env").SnapshotID
	rollBackWhole(h, id)
	equal(t, sdktest.ReadFile(t, h.Root(), ".env"), "user")
	sdktest.Must(t, os.Remove(h.Root()+"/.env"))
	sdktest.Contains(t, fmt.Sprint(rollBackWhole(h, id).Warnings), ".env was not put back")

	// One run plants files, which isolation would remove when it ends. Another sees them come and go.
	sdktest.WriteFiles(t, h.Root(), fileSet{"draft/settings.json": "planted"})
	endPlanter := beginRun(t, h, sdk.Run{})
	sdktest.WriteFiles(t, h.Root(), fileSet{".mcp.json": "planted"})
	sdktest.Must(t, os.Rename(h.Root()+"/draft", h.Root()+"/.claude"))
	endWitness := beginRun(t, h, sdk.Run{})
	sdktest.Must(t, os.Remove(h.Root()+"/.mcp.json"))
	sdktest.Must(t, os.RemoveAll(h.Root()+"/.claude"))
	endPlanter()
	rollBackWhole(h, endWitness().SnapshotID)
	equal(t, []bool{exists(".env"), exists(".mcp.json"), exists(".claude/settings.json")}, []bool{false, false, false})
}

func TestAnotherWorktreeOutsideTheRootIsReadThroughGit(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a"})
	other := sdktest.TempDir(t) + "/other"
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", other)
	sdktest.Contains(t, h.Fail("read_file", args{"path": other + "/a"}, sdk.CodePathNotAllowed).Text, "git_diff")
}
