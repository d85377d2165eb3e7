package tools

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/sdktest"
)

func TestARunIsUndoneExactly(t *testing.T) {
	bothWays(t, func(t *testing.T) {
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
		sh(
			t,
			h,
			"rm a.up a.crlf; git checkout -q a.up a.crlf; chmod 751 d/e/run; mkdir -m 750 empty; chmod 770 d; ln -s d link",
		)
		equal(t, sdktest.ReadFile(t, h.Root(), "a.up")+sdktest.ReadFile(t, h.Root(), "a.crlf"), "LOWER\n1\r\n2\r\n")
		sdktest.Must(t, os.RemoveAll(h.Session().StateDir+"/sandbox"))

		h.Wire.Settings.AnyCommand = true
		before := workFiles(t, h)
		sdktest.WriteFiles(t, h.Root(), fileSet{"node_modules/p/index.js": "x"})
		ran := sh(t, h, "rm sub/m; rm -rf $(ls | grep -v sub)")
		equal(t, ran.CannotUndo, []string{"node_modules (a folder that can be rebuilt)"})
		sdktest.Contains(t, fmt.Sprint(ran.Changed), "{d/e/run deleted}", "{empty deleted}", "{x.local deleted}")
		equal(t, rollBackWhole(h, ran.SnapshotID).Warnings, nil)
		equal(t, workFiles(t, h), before)
		equal(t, sh(t, h, "git --no-optional-locks -C sub status --short").Changes, sdk.Changes{})
	})
}

func TestAnySequenceOfRunsIsUndone(t *testing.T) {
	bothWays(t, func(t *testing.T) {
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
		for round := range 30 {
			commands := []string{fmt.Sprint("echo ", round, " > marker")}
			for i := range 1 + random.IntN(6) {
				commands = append(commands, []string{
					fmt.Sprint("echo ", i, " > ", path()), "mkdir -p " + path(), "rm -rf " + path(), "mv " + path() + " " + path(),
					"ln -s nowhere " + path(), "chmod 7" + fmt.Sprint(10+random.IntN(8)) + " " + path(),
				}[random.IntN(6)])
			}
			script := strings.Join(commands, "; ")
			before := workFiles(t, h)
			id := sh(t, h, script).SnapshotID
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
			sh(t, h, script)
		}
	})
}

func TestACleanCheckoutIsNotCopiedAndNoStepNeedsGit(t *testing.T) {
	content := fileSet{".gitattributes": "*.crlf text eol=crlf\n"}
	for i := range 12 {
		content[fmt.Sprint(i, ".txt")] = strings.Repeat(fmt.Sprintln(i), 400_000)
		content[fmt.Sprint(i, ".crlf")] = strings.Repeat(fmt.Sprint(i, "\r\n"), 20_000)
	}
	h := newRepo(t, content)
	before := workFiles(t, h)
	sh(t, h, "true")
	if size := stateSize(t, h); size > 1<<20 {
		t.Errorf("the state folder has %d bytes", size)
	}
	id := sh(t, h, "rm *.txt *.crlf").SnapshotID
	sdktest.Must(t, os.RemoveAll(h.Root()+"/.git/objects"))
	rollBackWhole(h, id)
	equal(t, slices.Equal(workFiles(t, h), before), true)
}

func TestIgnoredAndLargeDataComeBack(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{".gitignore": "*.db\ndata\n", "f": "f"})
		h.SetConfig("[sandbox]\nhistory_mb = 8\n[files]\nhide = ['*.pem']")
		sdktest.WriteFiles(t, h.Root(), fileSet{
			"app.db": strings.Repeat("d", 1200_000), "data/huge": strings.Repeat("h", 9<<20), "data/a": "a", "key.pem": "secret",
		})
		before := workFiles(t, h)
		for _, script := range []string{
			"git clean -qfdx", "rm data/huge", "mv data data.bak", "mv data/huge other; mv data/a b", "chmod -R go= data",
			"printf X | dd of=app.db bs=1 seek=9 conv=notrunc", "mv data " + sdktest.TempDir(t),
			"mkdir node_modules; mv data node_modules; rm -r node_modules", "touch data/CACHEDIR.TAG; rm -r data",
		} {
			ran := sh(t, h, script)
			equal(t, ran.CannotUndo, nil)
			h.OK("write_file", args{"path": "f", "content": "a later step"})
			h.OK("write_file", args{"path": "f", "content": "f"})
			if text := h.OK("sandbox_rollback", wholeStep(ran.SnapshotID)).Text; strings.Contains(text, "pem") {
				t.Errorf("a hidden file is named: %s", text)
			}
			if !slices.Equal(workFiles(t, h), before) {
				t.Fatalf("%s was not undone: %.60q", script, workFiles(t, h))
			}
		}
		h.SetConfig("[sandbox]\nrecord_runs = false")
		equal(t, sh(t, h, "echo > unrecorded").Changes, sdk.Changes{})
	})
}

func TestALargeFileIsCopiedOnceIfThereIsRoom(t *testing.T) {
	h := newRepo(t, fileSet{".gitignore": "*.db\n"})
	h.SetConfig("[sandbox]\nhistory_mb = 8")
	sdktest.WriteFiles(t, h.Root(), fileSet{"app.db": strings.Repeat("a", 3<<20), "huge.db": strings.Repeat("h", 6<<20)})
	copies := func() (stamps []disk.Stamp) {
		paths, _ := filepath.Glob(h.Session().StateDir + "/sandbox/checkouts/*/cache/large/*")
		for _, path := range paths {
			stamp := disk.StampOf(path)
			stamps = append(stamps, disk.Stamp{Inode: stamp.Inode, Size: stamp.Size, Modified: stamp.Modified})
		}
		return stamps
	}
	update := func(name, text string) ran { return sh(t, h, "printf "+text+" | dd of="+name+" conv=notrunc") }
	sh(t, h, "true")
	first := copies()
	sh(t, h, "true")
	equal(t, copies(), first)

	one, two := update("app.db", "1"), update("app.db", "2")
	equal(t, slices.Concat(one.CannotUndo, two.CannotUndo), nil)
	rollBackWhole(h, two.SnapshotID)
	equal(t, sdktest.ReadFile(t, h.Root(), "app.db")[:2], "1a")
	if first == nil {
		t.Skip("this file system can clone, so it needs no copy")
	}
	sdktest.Contains(t, fmt.Sprint(update("huge.db", "1").CannotUndo), "huge.db (changed in place", "history_mb")
	equal(t, len(copies()), 1)
	sh(t, h, "rm *.db")
	sh(t, h, "true")
	equal(t, copies(), nil)
}

func TestAWriteThroughAnyLinkIsUndone(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"a": "a", "d/b": "b", "c": "c", "e": "e"})
		outside := sdktest.TempDir(t)
		sdktest.Must(t, cmp.Or(
			os.Symlink(h.Root()+"/d", outside+"/folder"), os.Link(h.Root()+"/c", outside+"/hard"),
			os.Symlink("d/../a", h.Root()+"/soft"), os.Link(h.Root()+"/e", h.Root()+"/twin"),
		))
		before := workFiles(t, h)
		scripts := []string{
			"echo 1 > " + outside + "/hard", "echo 2 > twin", "echo 3 > soft", "echo 4 > " + outside + "/folder/b",
			"cd " + outside + "/folder; echo 5 > ../a", "ln a new; rm a; echo 6 > new",
		}
		if runtime.GOOS == "linux" {
			scripts = append(scripts, "exec 7<a; echo 7 > /dev/fd/7", "echo 8 > /proc/self/cwd/d/b")
		}
		for _, script := range scripts {
			rollBackWhole(h, sh(t, h, script).SnapshotID)
			equal(t, []any{script, workFiles(t, h)}, []any{script, before})
		}
	})
}

func TestARenamedFolderThatCanBeRebuiltIsMovedBack(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{".gitignore": "node_modules\n"})
		sdktest.WriteFiles(t, h.Root(), fileSet{"node_modules/p/index.js": "patched"})
		before := workFiles(t, h)
		rollBackWhole(h, sh(t, h, "mv node_modules old").SnapshotID)
		equal(t, workFiles(t, h), before)
	})
}

func TestARunWhoseHostIsKilledIsAStep(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newHost(t, fileSet{"f": "f", "d/g": "g"})
		before := allFiles(t, h)
		killed := h.Another()
		s := startShell(t, killed, sdk.Run{Summary: "clean"})
		s.do("rm -r d")
		sdktest.Must(t, s.cmd.Process.Kill())
		equal(t, len(changes(h, "d")), 0)
		killed.Stop()
		sdktest.Contains(t, undoWhole(t, h, "last"), "shell clean (interrupted)")
		equal(t, allFiles(t, h), before)
	})
}

func TestStepsOrderByWhenEachFileChanged(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"f": "orig", "g": "orig", "d/moved": "m", "gone/g": "g"})
		before := workFiles(t, h)
		server := startShell(t, h, sdk.Run{})
		server.do("printf v1 > f; mkdir made; echo > made/own")
		for _, name := range []string{"f", "g", "made/here"} {
			h.Call("read_file", args{"path": name})
			h.OK("write_file", args{"path": name, "content": "v2"})
		}
		h.OK("move_file", args{"source": "d", "destination": "e"})
		h.OK("delete_file", args{"path": "gone", "recursive": true})
		server.do("printf v3 > g")
		equal(t, fmt.Sprint(server.end().Changed), "[{f modified} {g modified} {made/own added}]")
		undoWhole(t, h, "--since", "1h")
		equal(t, workFiles(t, h), before)
	})
}

func TestAServersStepLeavesAPersonsWorkAlone(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"app.js": "1", "cache.json": "1"})
		server := startShell(t, h, sdk.Run{Background: true})
		server.do("echo 2 > cache.json")
		sdktest.WriteFiles(t, h.Root(), fileSet{"app.js": "saved", ".env": "SECRET=1", ".envrc": ""})
		got := server.end()
		if listening {
			rollBackWhole(h, got.SnapshotID)
			equal(
				t,
				got.Changes,
				sdk.Changes{Changed: []sdk.Change{{Path: "cache.json", Kind: "modified"}}, SnapshotID: got.SnapshotID},
			)
		} else {
			sdktest.Contains(t, fmt.Sprint(got.CannotUndo), "name each file")
			h.OK("write_file", args{"path": "later", "content": ""})
			sdktest.Contains(t, undoOK(t, h, "--since", "1h"), "Not reverted: app.js", "created later")
			undoOK(t, h, got.SnapshotID, "cache.json")
		}
		for name, want := range (fileSet{"app.js": "saved", ".env": "SECRET=1", ".envrc": "", "cache.json": "1"}) {
			equal(t, sdktest.ReadFile(t, h.Root(), name), want)
		}
	})
}

func TestAnInstantRunIsRevertedByItsID(t *testing.T) {
	h := newRepo(t, fileSet{"data": "kept"})
	// On a busy machine, a try may take longer.
	sdktest.Eventually(t, "an instant run", func() bool {
		began := time.Now()
		id := sh(t, h, "rm data").SnapshotID
		isInstant := time.Since(began) < history.Instant
		call := wholeStep(id)
		if isInstant {
			call = args{"snapshot_id": id}
		}
		h.OK("sandbox_rollback", call)
		equal(t, sdktest.ReadFile(t, h.Root(), "data"), "kept")
		return isInstant
	})
}

func TestWhatMayBeAPersonsIsRevertedOnlyByName(t *testing.T) {
	h := newRepo(t, fileSet{"mine": "0", "edited": "0", "saved": "0", "dropped": "0"})
	before := workFiles(t, h)
	edit := idOf(h, "edit_file", replacing("edited", "0", "1"))
	run := startShell(t, h, sdk.Run{})
	run.do("echo 1 > mine; mkdir out; echo > out/made")
	sdktest.WriteFiles(t, h.Root(), fileSet{"saved": "2", "edited": "2"})
	sdktest.Must(t, os.Remove(h.Root()+"/dropped"))
	time.Sleep(history.Instant)
	id := run.end().SnapshotID
	after := workFiles(t, h)

	refusal := h.Fail("sandbox_rollback", args{"snapshot_id": id, "force": true}, change.CodeConflict).Text
	sdktest.Contains(t, refusal, "modified: saved", "deleted: dropped", "added: out/made")
	h.Fail("sandbox_rollback", args{"snapshot_id": edit}, change.CodeConflict)
	h.Fail("sandbox_rollback", args{"snapshot_id": id, "paths": []string{"mine", "typo"}}, sdk.CodeNotFound)
	h.Fail("sandbox_rollback", args{"paths": []string{"mine"}}, sdk.CodeInvalidArgument)
	for _, request := range [][]string{{id}, {"last", "--force"}, {"--since", "1h"}} {
		equal(t, undoJSON(t, h, request...).Error.Code, change.CodeConflict)
	}
	equal(t, workFiles(t, h), after)

	back := sdktest.Get[rollbackResult](h, "sandbox_rollback", args{"snapshot_id": id, "paths": []string{"mine", "out"}})
	equal(t, fmt.Sprint(back.Changed), "[{mine modified} {out/made deleted}]")
	equal(t, sdktest.ReadFile(t, h.Root(), "saved"), "2")

	// The refusal lists what is left, and its plan names just that.
	_, said, _ := h.Command("undo", "--since", "1h")
	sdktest.Contains(t, said, "modified saved")
	words := strings.Fields(said)
	undoOK(t, h, "--since", "1h", "--if-plan", words[len(words)-1])
	equal(t, workFiles(t, h), before)
}

func TestARollbackReplacesOnlyTheAgentsOwnLaterChanges(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"f": "0"})
		for _, later := range []struct {
			isOwn  bool
			change func()
		}{
			{true, func() { sh(t, h, "echo 2 > f; chmod +x f"); h.OK("edit_file", replacing("f", "2", "3")) }},
			{false, func() { sh(t, h.Another(), "echo 2 > f") }},
			{false, func() { sdktest.WriteFiles(t, h.Root(), fileSet{"f": "2"}); sh(t, h, "echo 3 >> f") }},
			{false, func() { sdktest.Must(t, os.Remove(h.Root()+"/f")) }},
		} {
			call := wholeStep(sh(t, h, "echo 1 > f").SnapshotID)
			later.change()
			if !later.isOwn {
				sdktest.Contains(t, h.Fail("sandbox_rollback", call, change.CodeConflict).Text, "someone else", "force")
				call["force"] = true
			}
			h.OK("sandbox_rollback", call)
			equal(t, sdktest.ReadFile(t, h.Root(), "f"), "0")
		}
	})
}

func TestWriteFileTellsTheAgentsShellFromSomeoneElse(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"read": "0", "unread": "0", "theirs": "0", "both": "0"})
		write := func(name string) args { return args{"path": name, "content": "new"} }
		h.OK("read_file", args{"path": "read"})
		sh(t, h, "echo 1 > read; echo 1 > unread; echo 1 > made; echo 1 > temp; mv temp moved")
		for _, name := range []string{"read", "unread", "made", "moved"} {
			h.OK("write_file", write(name))
		}
		h.Wire.OwnerStartedNs -= int64(time.Second) // a file's clock lags
		sdktest.WriteFiles(t, h.Root(), fileSet{"theirs": "saved", "both": "saved", "read": "saved"})
		sh(t, h, "echo 1 >> both")
		for _, name := range []string{"theirs", "both", "read"} {
			sdktest.Contains(t, h.Fail("write_file", write(name), change.CodeConflict).Text, "-saved")
			h.OK("read_file", args{"path": name})
			h.OK("write_file", write(name))
		}
	})
}

func TestARunOfSomePathsHasThoseAlone(t *testing.T) {
	h := newRepo(t, fileSet{".gitignore": "out\n", "other": "1", "d/e/f": "f"})
	sdktest.WriteFiles(t, h.Root(), fileSet{"out/old": "old"})
	s := startShell(t, h, sdk.Run{Paths: []string{h.Root() + "/out/old", h.Root() + "/a/b/new", h.Root() + "/d"}})
	s.do("mkdir -p a/b; echo new | tee out/old > a/b/new; printf 2 > other; rm -r d")
	got := s.end()
	equal(t, fmt.Sprint(got.Changed), "[{a/b/new added} {d/e/f deleted} {out/old modified}]")
	h.OK("sandbox_rollback", args{"snapshot_id": got.SnapshotID})
	equal(t, sh(t, h, "ls; cat out/old other d/e/f").Stdout, "d\nother\nout\nold2f")
}

func TestARunCoversTheAgentsWorktrees(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"a": "a", ".gitignore": ".worktrees\n"})
		repo, _ := roots.FindCheckout(h.Root())
		other := h.Another()
		for name, owner := range map[string]*sdktest.Host{"mine": h, "theirs": other} {
			dir := h.Root() + "/.worktrees/" + name
			sdktest.Git(t, h.Root(), "worktree", "add", "-q", dir)
			sdktest.Must(t, claims.Open(owner.Session(), repo).Take(t.Context(), claims.Worktree(dir)))
		}
		ran := sh(t, h, "rm a .worktrees/*/a")
		equal(t, fmt.Sprint(ran.Changed), "[{a deleted} {.worktrees/mine/a deleted}]")
		rollBackWhole(h, ran.SnapshotID)
		equal(t, sh(t, h, "ls a .worktrees/*/a").Stdout, ".worktrees/mine/a\na\n")

		s := startShell(t, h, sdk.Run{Dir: h.Root() + "/.worktrees/mine"})
		s.do("echo b > a")
		inside := s.end()
		equal(t, inside.Changed, []sdk.Change{{Path: "a", Kind: "modified"}})
		other.Fail("sandbox_rollback", args{"snapshot_id": inside.SnapshotID}, sdk.CodeNotOwned)
		equal(t, rollBackWhole(h, inside.SnapshotID).Changed, []sdk.Change{{Path: ".worktrees/mine/a", Kind: "modified"}})
	})
}

func TestARunAtTheTopOfABareRepositoryCoversItsWorktrees(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"a": "a"})
		top := sdktest.TempDir(t)
		sdktest.Git(t, top, "clone", "-q", "--bare", h.Root(), ".bare")
		sdktest.WriteFiles(t, top, fileSet{".git": "gitdir: ./.bare\n"})
		sdktest.Git(t, top, "worktree", "add", "-q", "work")
		sdktest.WriteFiles(t, top, fileSet{"work/a": "uncommitted"})
		h.Wire.Root = top
		ran := sh(t, h, "rm work/a")
		equal(t, fmt.Sprint(ran.Changed), "[{work/a deleted}]")
		h.Fail("sandbox_rollback", args{"snapshot_id": ran.SnapshotID}, sdk.CodeNotOwned)
		repo, _ := roots.FindCheckout(top)
		sdktest.Must(t, claims.Open(h.Session(), repo).Take(t.Context(), claims.Worktree(top+"/work")))
		rollBackWhole(h, ran.SnapshotID)
		equal(t, sdktest.ReadFile(t, top, "work/a"), "uncommitted")
	})
}

func TestRollingBackARunWritesNoProtectedFile(t *testing.T) {
	h := newRepo(t, fileSet{"justfile": "user", ".env": "user", "f": "f"})
	exists := func(name string) bool { _, err := os.Lstat(h.Root() + "/" + name); return err == nil }

	// What a run changed or made stays, and the rest is undone.
	back := rollBackWhole(h, sh(t, h, "echo run > justfile; echo run > new.just; rm f").SnapshotID)
	equal(t, len(back.Warnings), 2)
	equal(t, []any{sdktest.ReadFile(t, h.Root(), "justfile"), exists("new.just"), exists("f")}, []any{"run\n", true, true})

	// What it deleted comes back, once.
	id := sh(t, h, "rm .env").SnapshotID
	rollBackWhole(h, id)
	equal(t, sdktest.ReadFile(t, h.Root(), ".env"), "user")
	sdktest.Must(t, os.Remove(h.Root()+"/.env"))
	sdktest.Contains(t, fmt.Sprint(rollBackWhole(h, id).Warnings), ".env was not put back")

}

func TestAnotherWorktreeOutsideTheRootIsReadThroughGit(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a"})
	other := sdktest.TempDir(t) + "/other"
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", other)
	sdktest.Contains(t, h.Fail("read_file", args{"path": other + "/a"}, sdk.CodePathNotAllowed).Text, "git_diff")
}
