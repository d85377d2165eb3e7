package tools

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk/sdktest"
)

// cutOff begins a merge of topic, lets halfway leave what a killed git would,
// and ends the call without any cleaning up.
func cutOff(f fixture, halfway func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	w, err := workspace.Write(ctx, f.Session(), "")
	sdktest.Must(f.t, err)
	sdktest.Must(f.t, w.BeginMerge(&git.Status{Head: f.git("rev-parse", "HEAD")}, f.git("rev-parse", "topic")))
	halfway()
	cancel()
	w.Close()
}

func TestAMergeThatWasCutOffIsUndone(t *testing.T) {
	for name, halfway := range map[string]func(fixture){
		"before the index is written": func(f fixture) { f.write(files{"a.txt": "top", "new/c.txt": "c\n", ".git/index.lock": ""}) },
		"before the commit":           func(f fixture) { f.git("merge", "--no-ff", "--no-commit", "topic") },
		"after the commit": func(f fixture) {
			f.git("merge", "--no-ff", "--no-edit", "topic")
			f.write(files{".git/MERGE_HEAD": f.git("rev-parse", "topic") + "\n"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.worktree("topic").commit("Topic", files{"a.txt": "topic\n", "new/c.txt": "c\n"})
			f.write(files{"b.txt": "unrelated\n"})
			cutOff(f, func() { halfway(f) })
			f.another().OK("git_merge", args{"branch": "topic", "into_branch": "main"})
			f.wantStatus(" M b.txt")
			equal(t, f.read("a.txt"), "topic\n")
		})
	}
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
