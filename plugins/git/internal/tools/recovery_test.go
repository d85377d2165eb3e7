package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk/sdktest"
	"github.com/lds/lds/sdk/store"
)

// cutOff begins a merge of topic, lets halfway leave what a killed git would,
// and ends the call without any cleaning up.
func cutOff(f fixture, halfway func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	w, err := workspace.Write(ctx, f.Session(), "")
	sdktest.Must(f.t, err)
	plan := git.BackupPlan{Tool: "git_merge", Head: f.git("rev-parse", "HEAD"), Branch: "main"}
	_, err = w.BackUp(plan, []string{"a.txt", "new/c.txt"})
	sdktest.Must(f.t, err)
	halfway()
	cancel()
	w.Close()
}

// cutOffInVersion1 is cutOff with the record that the first release wrote.
func cutOffInVersion1(f fixture, halfway func()) {
	const format = `{"version":1,"from":%q,"until":%q,"merge":{"head":%q,"source":%q,"staged":null}}`
	from, head := time.Now().Add(-time.Second).Format(time.RFC3339Nano), f.git("rev-parse", "HEAD")
	halfway()
	until := time.Now().Add(20 * time.Millisecond).Format(time.RFC3339Nano)
	sdktest.WriteFiles(f.t, f.Session().StateDir, files{
		"git/" + store.Key(f.dir+"/.git") + ".checkout.lock": fmt.Sprintf(
			format, from, until, head, f.git("rev-parse", "topic")),
	})
}

func TestAMergeThatWasCutOffIsUndone(t *testing.T) {
	for name, halfway := range map[string]func(fixture){
		"before the index is written": func(f fixture) {
			f.remove("a.txt") // git never writes into a file
			f.write(files{"a.txt": "top", "new/c.txt": "c\n", ".git/index.lock": ""})
		},
		"before the commit": func(f fixture) { f.git("merge", "--no-ff", "--no-commit", "topic") },
		"after the commit": func(f fixture) {
			f.git("merge", "--no-ff", "--no-edit", "topic")
			f.write(files{".git/MERGE_HEAD": f.git("rev-parse", "topic") + "\n"})
		},
	} {
		for version, cut := range []func(fixture, func()){cutOffInVersion1, cutOff} {
			t.Run(fmt.Sprint(name, " in version ", version+1), func(t *testing.T) {
				f := setup(t)
				f.worktree("topic").commit("Topic", files{"a.txt": "topic\n", "new/c.txt": "c\n"})
				f.write(files{"b.txt": "unrelated\n"})
				cut(f, func() { halfway(f) })
				f.another().OK("git_merge", args{"branch": "topic", "into_branch": "main"})
				f.wantStatus(" M b.txt")
				equal(t, f.read("a.txt"), "topic\n")
			})
		}
	}
}

func TestAPersonsLiveLockStays(t *testing.T) {
	f := setup(t)
	editor := filepath.Join(f.dir, ".git/editor")
	f.write(files{
		"a.txt":       "a person's edit\n",
		".git/editor": "#!/bin/sh\ntouch .git/editing; read line; echo Theirs >\"$1\"\n",
	})
	person := exec.CommandContext(t.Context(), "git", "commit", "-qa")
	person.Dir, person.Env = f.dir, append(os.Environ(), "GIT_EDITOR="+editor)
	keyboard, err := person.StdinPipe()
	sdktest.Must(t, err)
	cutOff(f, func() {
		f.write(files{".git/lds-message-1": "Mine"})
		sdktest.Must(t, person.Start())
		sdktest.Eventually(t, "the editor", func() bool {
			_, err := os.Stat(filepath.Join(f.dir, ".git/editing"))
			return err == nil
		})
	})
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "Mine"}, git.CodeFailed).Text, "index.lock")
	equal(t, exists(f.dir, ".git/lds-message-1"), false)

	// A write waits for a lock that goes soon.
	time.AfterFunc(100*time.Millisecond, func() { _ = keyboard.Close() })
	f.write(files{"c.txt": "c"})
	f.OK("git_commit", args{"message": "Mine"})
	sdktest.Must(t, person.Wait())
	equal(t, f.git("log", "--format=%s"), "Mine\nTheirs\nFirst")
}

func TestALaterLockIsAPersonsAndStays(t *testing.T) {
	f := setup(t)
	f.worktree("topic")
	cutOff(f, func() {})
	f.write(files{".git/index.lock": "", "a.txt": "edited\n"})
	later := time.Now().Add(time.Minute)
	sdktest.Must(t, os.Chtimes(filepath.Join(f.dir, ".git/index.lock"), later, later))
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "Edit"}, git.CodeFailed).Text, "index.lock")
}
