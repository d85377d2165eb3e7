package tools

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// unmarkedConflicts returns a worktree whose branch conflicts with main in a
// binary file, a link, a file that it deleted, and a file that main deleted.
func unmarkedConflicts(t *testing.T) fixture {
	f := setup(t)
	f.commit("Binary", files{"logo": "\x00base"})
	w := f.worktree("w")
	for name, side := range map[string]fixture{"w": w, "main": f} {
		sdktest.Must(t, os.Symlink(name, filepath.Join(side.dir, "link")))
	}
	w.remove("a.txt")
	w.commit("Work", files{"logo": "\x00w", "b.txt": "w\n"})
	f.remove("b.txt")
	f.commit("Main", files{"logo": "\x00main", "a.txt": "main\n"})
	return w
}

func TestAConflictWithNoMarkersNeedsAChoice(t *testing.T) {
	all := func(choice string) args {
		return args{"logo": choice, "link": choice, "a.txt": choice, "b.txt": choice}
	}
	merge := args{"branch": "main", "into_branch": "w"}
	for name, c := range map[string]struct {
		start      string
		with       args
		finish     string
		choice     string
		sameTreeAs string
	}{
		"merge, ours":   {"git_merge", merge, "git_continue", "ours", "ORIG_HEAD"},
		"merge, theirs": {"git_merge", merge, "git_commit", "theirs", "main"},
		"pick":          {"git_cherry_pick", args{"commits": "main"}, "git_continue", "theirs", "main"},
		"rebase":        {"git_rebase", args{"onto": "main"}, "git_continue", "theirs", "ORIG_HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			w := unmarkedConflicts(t)
			c.with["working_dir"], c.with["on_conflict"] = "w", "keep"
			w.Fail(c.start, c.with, codeConflict)
			want := w.git("rev-parse", c.sameTreeAs+"^{tree}")
			call := args{"working_dir": "w"}
			if c.finish == "git_commit" {
				call["message"] = "Merge"
			}
			refusal := w.Fail(c.finish, call, codeChoiceNeeded)
			equal(t, refusal.Details, `{"files":["a.txt","b.txt","link","logo"]}`)
			call["resolve"] = args{"logo": "mine"}
			w.Fail(c.finish, call, sdk.CodeInvalidArgument)
			call["resolve"] = all(c.choice)
			w.OK(c.finish, call)
			equal(t, w.git("rev-parse", "HEAD^{tree}"), want)
			w.wantStatus()
		})
	}
}

func TestChangingAFileIsAChoice(t *testing.T) {
	w := unmarkedConflicts(t)
	w.Fail("git_merge", args{"branch": "main", "into_branch": "w", "on_conflict": "keep"}, codeConflict)
	w.write(files{"logo": "\x00both"})
	w.remove("a.txt")
	w.OK("git_continue", args{"working_dir": "w", "resolve": args{"link": "disk", "b.txt": "disk"}})
	equal(t, w.git("ls-tree", "--name-only", "HEAD"), "b.txt\nlink\nlogo")
	equal(t, w.git("show", "HEAD:logo"), "\x00both")
}
