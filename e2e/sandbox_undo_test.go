package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestExportsAreUndoSteps(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": "out\n"})
	w.Write(map[string]string{"out/book.md": "my notes", "log.md": "my log"})
	a := w.Serve("--plugins", "sandbox,outline,journal")

	a.OK("outline_init", rig.Args{"slug": "trip", "title": "Trip"})
	dumped := a.Call(
		"outline_dump",
		rig.Args{"book": "trip", "output_dir": "out", "filename": "book.md", "overwrite": true},
	)
	sdktest.Contains(t, sdktest.ReadFile(t, w.Dir, "out/book.md"), "Trip")
	blocks, err := json.Marshal(dumped)
	w.Must(err)
	a.OK("sandbox_rollback", rig.Args{"snapshot_id": regexp.MustCompile(`snap-\w+`).FindString(string(blocks))})
	equal(t, "the replaced file", sdktest.ReadFile(t, w.Dir, "out/book.md"), "my notes")

	a.OK("journal_open_chapter", rig.Args{"name": "first"})
	for section := range strings.FieldsSeq("Verified Done Decided") {
		a.OK("journal_append_section", rig.Args{"chapter_id": "first", "section_name": section, "body": "text"})
	}
	for _, section := range []string{"Not Done", "Issues touched"} {
		a.OK("journal_append_section", rig.Args{"chapter_id": "first", "section_name": section, "body": "text"})
	}
	a.OK("journal_close_chapter", rig.Args{"chapter_id": "first"})
	a.OK("journal_projection_rebuild", rig.Args{"name": "file", "output_path": "log.md"})
	sdktest.Contains(t, w.Run(w.Host, "undo", "last"), "journal_projection_rebuild")
	equal(t, "the replaced log", sdktest.ReadFile(t, w.Dir, "log.md"), "my log")
}

func TestARunWhosePluginOrHostIsKilledIsUndone(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"a": "committed"})
	w.Write(map[string]string{"a": "edited", "d/new": "untracked"})
	for _, kill := range []func(*rig.Agent){
		func(a *rig.Agent) { a.KillPlugin("sandbox") },
		func(a *rig.Agent) { a.Kill() },
	} {
		a, sleeper := w.Serve("--plugins", "sandbox", "--allow", "sh"), rig.NewSleeper()
		var call sync.WaitGroup
		call.Go(func() {
			script := "rm -rf ./*; " + string(sleeper)
			_, _ = a.CallTool(t.Context(), "run_command", rig.Args{"command": "sh", "args": []string{"-c", script}})
		})
		sleeper.AwaitStart(t)
		plugin := a.Plugin("sandbox")
		kill(a)
		call.Wait()
		rig.AwaitExit(t, plugin)
		sdktest.Contains(t, w.Run(w.Host, "undo", "last"), "run_command")
		equal(t, "the work", sdktest.ReadFile(t, w.Dir, "a")+sdktest.ReadFile(t, w.Dir, "d/new"), "editeduntracked")
	}
}

func TestAStepEndsWithItsRunThoughTheShellPluginIsKilled(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--isolate", "--yolo"} {
		w := rig.New(t)
		w.InitRepo(map[string]string{"a": "old", "b": "old"})
		a := w.Serve("--plugins", "shell,sandbox", mode)
		a.OK("shell_run", rig.Args{"command": "echo new > a; echo up; sleep 300", "wait_for": "up"})
		a.KillPlugin("shell")
		sdktest.Eventually(t, "the step", func() bool { return strings.Contains(w.Run(w.Host, "undo"), "modified a") })
		w.Write(map[string]string{"b": "a person's"})
		w.Run(w.Host, "undo", "last", ".")
		equal(t, mode, sdktest.ReadFile(t, w.Dir, "a")+sdktest.ReadFile(t, w.Dir, "b"), "olda person's")
	}
}

func TestWriteFileRemembersWhatWasReadAcrossARestart(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"changed": "old", "kept": "old", "restored": "old"})
	a := w.Serve("--plugins", "git,sandbox")
	w.Write(map[string]string{"kept": "\ufeffsaved\r\n", "restored": "saved"})
	for _, name := range []string{"changed", "kept", "restored"} {
		a.OK("read_file", rig.Args{"path": name})
	}
	a.KillPlugin("sandbox")
	w.Write(map[string]string{"changed": "saved"})
	a.Fail("write_file", rig.Args{"path": "changed", "content": "new"}, "conflict")
	a.OK("write_file", rig.Args{"path": "kept", "content": "new\n"})
	equal(t, "the file", sdktest.ReadFile(t, w.Dir, "kept"), "\ufeffnew\r\n")

	// What the agent's own git tool has changed is not someone else's change.
	a.OK("git_restore", rig.Args{"paths": []string{"restored"}})
	a.OK("write_file", rig.Args{"path": "restored", "content": "new"})
}
