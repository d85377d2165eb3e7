package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
	"github.com/lds/lds/sdk/store"
)

// keepSaving calls save with a new line again and again. stop returns the lines that were saved.
func keepSaving(pause time.Duration, save func(line string) error) (stop func() []string) {
	var saved []string
	var stopped atomic.Bool
	var person sync.WaitGroup
	person.Go(func() {
		for i := 0; !stopped.Load(); i++ {
			if line := fmt.Sprintf("save %d;\n", i); save(line) == nil {
				saved = append(saved, line)
			}
			time.Sleep(pause)
		}
	})
	return func() []string {
		stopped.Store(true)
		person.Wait()
		return saved
	}
}

func appendTo(path string) func(string) error {
	return func(line string) error {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
		_, err = f.WriteString(line)
		return err
	}
}

// inAnotherProject returns an agent of the same user in a new project.
func inAnotherProject(t *testing.T, h *sdktest.Host, content fileSet) *sdktest.Host {
	other := h.Another()
	other.Wire.Root = sdktest.TempDir(t)
	sdktest.WriteFiles(t, other.Root(), content)
	return other
}

func stepFiles(t *testing.T, h *sdktest.Host) []string {
	paths, err := filepath.Glob(h.Session().StateDir + "/sandbox/checkouts/*/steps/*.step")
	sdktest.Must(t, err)
	return paths
}

func TestEditsLoseNoSaveOfAPersons(t *testing.T) {
	h := newHost(t, fileSet{"f": "count 0.\n"})
	stop := keepSaving(10*time.Millisecond, appendTo(h.Root()+"/f"))
	for i := range 200 {
		// On a busy machine, every attempt at an edit can meet a save.
		edit := replacing("f", fmt.Sprintf("count %d.", i), fmt.Sprintf("count %d.", i+1))
		sdktest.Eventually(t, "an edit between two saves", func() bool { return h.Call("edit_file", edit).Code == "" })
	}
	saved := stop()
	// A save that meets the instant of a swap is in the history, and not in the file.
	kept := sdktest.ReadFile(t, h.Root(), "f")
	sdktest.Contains(t, kept, "count 200.")
	for _, e := range sdktest.Get[historyList](h, "sandbox_history", args{"limit": 1000}) {
		if e.Tool != "edit_file" {
			kept += undoOK(t, h, "show", e.ID)
		}
	}
	sdktest.Contains(t, kept, saved...)
}

func TestAnEditWaitsForASaveThatHasEmptiedTheFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	h := newHost(t, nil)
	f, err := os.Create(h.Root() + "/f")
	sdktest.Must(t, err)
	h.OK("write_file", args{"path": "first", "content": "a first write takes longest"})
	time.AfterFunc(50*time.Millisecond, func() {
		_, _ = f.WriteString("old\n")
		_ = f.Close()
	})
	h.OK("edit_file", replacing("f", "old", "new"))
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "new\n")
}

func TestTheHistoryHasAFolderAsItWasDeleted(t *testing.T) {
	content := fileSet{"d/a": ""}
	for i := range 300 {
		content[fmt.Sprint("d/many/", i)] = "x"
	}
	h := newHost(t, content)
	stop := keepSaving(0, appendTo(h.Root()+"/d/a"))
	id := idOf(h, "delete_file", args{"path": "d", "recursive": true})
	saved := stop()
	rollBackWhole(h, id)
	equal(t, sdktest.ReadFile(t, h.Root(), "d/a") == strings.Join(saved, ""), true)
}

func TestARollbackOfNothingNamesTheNewestStep(t *testing.T) {
	h := newHost(t, nil)
	h.Fail("sandbox_rollback", nil, sdk.CodeInvalidArgument)
	h.OK("write_file", args{"path": "a", "content": "a"})
	id := idOf(h, "write_file", args{"path": "b", "content": "b"})
	sdktest.Contains(t, h.Fail("sandbox_rollback", nil, sdk.CodeInvalidArgument).Text, id, "write_file: created b")
	equal(t, len(allFiles(t, h)), 3)
}

func TestAMoveStoresNoContent(t *testing.T) {
	h := newHost(t, fileSet{"d/large": "", "d/small": "s"})
	sdktest.Must(t, os.Truncate(h.Root()+"/d/large", 500<<20))
	h.OK("move_file", args{"source": "d/large", "destination": "d/moved"})
	h.OK("move_file", args{"source": "d", "destination": "e"})
	equal(t, stateSize(t, h) < 10_000, true)
	undoOK(t, h, "--since", "1h")
	info, err := os.Stat(h.Root() + "/d/large")
	sdktest.Must(t, err)
	equal(t, info.Size(), 500<<20)
}

func TestCheckoutsDoNotWaitForEachOther(t *testing.T) {
	h := newHost(t, nil)
	unlock, err := history.For(h.Session(), h.Root()).Lock(t.Context())
	sdktest.Must(t, err)
	defer unlock()
	write := args{"path": "f", "content": "x"}
	inAnotherProject(t, h, nil).OK("write_file", write)
	h.Wire.TimeoutMs = 50
	h.Fail("write_file", write, sdk.CodeTimeout)
}

func TestTooDeepAPathIsRefused(t *testing.T) {
	h := newHost(t, nil)
	deep := args{"path": strings.Repeat("d/", 800) + "f", "content": "x"}
	sdktest.Contains(t, h.Fail("write_file", deep, sdk.CodeInvalidArgument).Text, "more than 100 folders deep")
	equal(t, len(allFiles(t, h)), 1)
	h.OK("write_file", args{"path": strings.Repeat("d/", 100) + "f", "content": "x"})
}

func TestEachProjectKeepsItsRecentSteps(t *testing.T) {
	small := newHost(t, fileSet{"f": "0"})
	small.SetConfig("[sandbox]\nhistory_mb = 4")
	for i := range 5 {
		small.OK("write_file", args{"path": "f", "content": fmt.Sprint(i + 1)})
	}
	large := inAnotherProject(t, small, nil)
	for range 3 {
		sdktest.WriteFiles(t, large.Root(), fileSet{"d/large": strings.Repeat("x", 4<<20-1000)})
		large.OK("delete_file", args{"path": "d", "recursive": true})
	}
	equal(t, []int{len(changes(small, "")), len(changes(large, ""))}, []int{5, 1})
	equal(t, stateSize(t, small) < 5<<20, true)
}

func TestTheHistoryFollowsARenamedProject(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a", "d/b": "b"})
	h.OK("write_file", args{"path": "a", "content": "new"})
	h.OK("delete_file", args{"path": "d", "recursive": true})
	sh(t, h, "echo ran > a")
	old, renamed := h.Root(), sdktest.TempDir(t)+"/renamed"
	sdktest.Must(t, os.Rename(old, renamed))
	h.Wire.Root = renamed
	undoWhole(t, h, "--since", "1h")
	equal(t, sdktest.ReadFile(t, renamed, "a")+sdktest.ReadFile(t, renamed, "d/b"), "ab")

	sdktest.Must(t, os.Mkdir(old, 0o755))
	h.Wire.Root = old
	equal(t, changes(h, ""), nil)
}

func TestADamagedStepIsNamed(t *testing.T) {
	h := newHost(t, fileSet{"f": "v1"})
	first := idOf(h, "write_file", args{"path": "f", "content": "v2"})
	newest := idOf(h, "write_file", args{"path": "f", "content": "v3"})
	sdktest.Must(t, os.Truncate(stepFiles(t, h)[1], 0))
	sdktest.Contains(t, h.Fail("sandbox_rollback", args{"path": "f"}, store.CodeUnreadable).Text, newest+" is damaged",
		first)
	sdktest.Contains(t, h.OK("sandbox_history", nil).Note, newest+" is damaged")
	sdktest.Contains(t, undoOK(t, h), newest+" is damaged")
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "v3")
	h.OK("sandbox_rollback", args{"path": "f", "snapshot_id": first, "force": true})
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "v1")
}

func TestAFolderIsRolledBackAsItWasThen(t *testing.T) {
	h := newHost(t, fileSet{"d/a": "a", "d/b": "b", "other": "o"})
	first := idOf(h, "write_file", args{"path": "d/a", "content": "1"})
	for _, name := range []string{"d/b", "d/new", "other"} {
		h.OK("write_file", args{"path": name, "content": "2"})
	}
	got := sdktest.Get[rollbackResult](h, "sandbox_rollback", args{"path": "d", "snapshot_id": first})
	equal(t, fmt.Sprint(got.Changed), "[{d/a modified} {d/b modified} {d/new deleted}]")
	for name, want := range (fileSet{"d/a": "a", "d/b": "b", "other": "2"}) {
		equal(t, sdktest.ReadFile(t, h.Root(), name), want)
	}
}

func TestACancelledChangeIsWholeOrAbsentAndSaysWhich(t *testing.T) {
	content := fileSet{}
	for i := range 200 {
		content[fmt.Sprint("d/", i%10, "/", i)] = "old"
	}
	h := newHost(t, content)
	before := allFiles(t, h)
	for tool, call := range map[string]args{
		"delete_file":      {"path": "d", "recursive": true},
		"replace_in_files": {"query": "old", "replacement": "new"},
	} {
		for patience := 200 * time.Microsecond; ; patience += patience / 2 {
			steps := len(stepFiles(t, h))
			ctx, cancel := context.WithCancel(t.Context())
			timer := time.AfterFunc(patience, cancel)
			reply := h.CallContext(ctx, tool, call)
			timer.Stop()
			cancel()
			if reply.Code == "" {
				undoOK(t, h, "last")
				equal(t, allFiles(t, h), before)
				break
			}
			equal(t, []any{reply.Code, len(stepFiles(t, h))}, []any{sdk.CodeCancelled, steps})
			equal(t, allFiles(t, h), before)
		}
	}
}

func TestFoldersThatCanBeRebuiltAreNoPartOfARun(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		h := newRepo(t, fileSet{"action/node_modules/tracked.js": ""})
		const makeCaches = `for d in .venv node_modules target __pycache__; do mkdir -p $d/lib; echo $$ > $d/lib/x; done
			touch .venv/pyvenv.cfg target/CACHEDIR.TAG`
		equal(t, sh(t, h, makeCaches).Changes, sdk.Changes{})
		ran := sh(t, h, makeCaches+"; echo > action/node_modules/tracked.js")
		equal(t, fmt.Sprint(ran.Changed), "[{action/node_modules/tracked.js modified}]")
		equal(t, sh(t, h, "rm -r .venv __pycache__").CannotUndo, []string{".venv (a folder that can be rebuilt)"})
	})
}

func TestARollbackTellsOnlyWhatItDid(t *testing.T) {
	h := newRepo(t, fileSet{"a": "a"})
	ran := sh(t, h, "mkdir made; echo > a")
	sdktest.WriteFiles(t, h.Root(), fileSet{"made/theirs": "a person's"})
	equal(t, fmt.Sprint(rollBackWhole(h, ran.SnapshotID).Changed), "[{a modified}]")
	equal(t, sdktest.ReadFile(t, h.Root(), "made/theirs"), "a person's")
}

func TestANameWithALineBreakStaysOnOneLine(t *testing.T) {
	h := newCodeHost(t, nil)
	h.OK("write_file", args{"path": "a\nb", "content": "x"})
	sdktest.Contains(t, h.OK("sandbox_history", nil).Text, `created "a\nb"`)
	sdktest.Contains(t, h.OK("sandbox_rollback", args{"path": "a\nb"}).Text, `deleted: "a\nb"`)
}
