package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

var stepID = regexp.MustCompile(`snap-\w+`)

// gitState describes HEAD, the branches and all that is uncommitted, whether or not it is staged.
func gitState(w *rig.World) string {
	return w.Git("branch", "-v", "--no-abbrev") + w.Git("diff", "HEAD") + w.Git("ls-files", "--others")
}

func TestWhatAGitToolDiscardsOrRewritesIsUndone(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"a": "1\n", "b": "1\n"})
	a := w.Serve("--plugins", "git,sandbox")
	commit := func(name, content string) {
		a.OK("read_file", rig.Args{"path": name})
		a.OK("write_file", rig.Args{"path": name, "content": content})
		a.OK("git_commit", rig.Args{"message": "Change " + name})
	}
	w.Git("branch", "other")
	commit("b", "on main\n")
	w.Git("switch", "other")
	commit("a", "2\n")
	commit("a", "3\n")

	for _, call := range []struct {
		tool  string
		args  rig.Args
		dirty bool
	}{
		{"git_restore", rig.Args{"paths": []string{"a"}}, true},
		{"git_reset", rig.Args{"mode": "hard", "target": "HEAD~2", "force": true}, true},
		{"git_reset", rig.Args{"mode": "soft", "target": "HEAD~1", "force": true}, false},
		{"git_commit", rig.Args{"amend": true, "message": "Amended", "force": true}, true},
		{"git_rebase", rig.Args{"onto": "main", "force": true}, false},
		{"git_switch", rig.Args{"branch": "main"}, false},
	} {
		if call.dirty {
			w.Write(map[string]string{"a": "uncommitted\n"})
		}
		before := gitState(w)
		a.OK(call.tool, call.args)
		after := gitState(w)
		// No step depends on what git keeps.
		w.Run(w.Host, "saved", "prune", "--older-than", "0")
		w.Run("sh", "-c", "rm -f .git/ORIG_HEAD; git reflog expire --expire=now --all && git gc -q --prune=now")

		sdktest.Contains(t, w.Run(w.Host, "undo", "last"), call.tool)
		equal(t, "after undoing "+call.tool, gitState(w), before)
		w.Run(w.Host, "undo", "last")
		equal(t, "after redoing "+call.tool, gitState(w), after)
		w.Run(w.Host, "undo", "last")
		equal(t, "what is staged after undoing "+call.tool, w.Git("diff", "--cached"), "")
		w.Git("checkout", "--", ".")
	}

	a.OK("git_reset", rig.Args{"mode": "hard", "target": "HEAD~1", "force": true})
	reset := stepID.FindString(w.Run(w.Host, "undo", "-n", "1"))
	sdktest.Contains(t, a.OK("sandbox_rollback", rig.Args{"snapshot_id": reset}), "a rollback moves no branch")
	w.Git("commit", "-qam", "A person's")
	theirs := gitState(w)
	sdktest.Contains(t, w.LDS("undo", reset).Stderr, "refs/heads/other has moved since")
	equal(t, "after a refusal", gitState(w), theirs)
}

func TestARebaseThroughAConflictIsUndone(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"a": "1\n"})
	w.Run(
		"sh",
		"-c",
		"git branch work; echo main > a; git commit -qam Main; git switch -q work; echo work > a; git commit -qam Work",
	)
	before, a := gitState(w), w.Serve("--plugins", "git,sandbox")
	a.Fail("git_rebase", rig.Args{"onto": "main", "on_conflict": "keep", "force": true}, "merge_conflict")
	sdktest.Contains(t, w.LDS("undo", "last").Stderr, "in progress")
	a.OK("write_file", rig.Args{"path": "a", "content": "both\n"})
	a.OK("git_continue", nil)
	w.Run(w.Host, "undo", "--since", "1h")
	equal(t, "the branch", gitState(w)+w.Git("status", "--short"), before)
}

func TestARemovedWorktreesIgnoredFilesComeBack(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": "data\n.env\nnode_modules\n", ".safe-dev.toml": "test = ['true']"})
	a := w.Serve("--plugins", "git,recipe,sandbox")
	large := strings.Repeat("d", 3<<20)
	for name, remove := range map[string]func(dir string) string{
		"removed": func(dir string) string {
			return a.OK("git_worktree_remove", rig.Args{"name": dir, "delete_branch": true})
		},
		"landed": func(dir string) string { return a.OK("git_land", rig.Args{"working_dir": dir, "cleanup": true}) },
	} {
		dir := rig.Get[struct{ Path string }](a, "git_worktree_add", rig.Args{"name": name, "branch": name}).Path
		a.OK("write_file", rig.Args{"path": name, "content": "work", "working_dir": dir})
		a.OK("git_commit", rig.Args{"message": "Work", "working_dir": dir})
		sdktest.WriteFiles(t, dir, map[string]string{"data/app.db": large, ".env": "A=1", "node_modules/p/index.js": ""})
		id := stepID.FindString(remove(dir))
		sdktest.Contains(t, w.Run(w.Host, "undo", "--brief"), id, "write_file  created .worktrees/"+name+"/"+name)
		w.Run(w.Host, "undo", id)
		equal(t, name, w.In(dir).Run("ls", "-A"), ".env\ndata")
		equal(t, "the database of "+name, sdktest.ReadFile(t, dir, "data/app.db") == large, true)
	}
	deletion := regexp.MustCompile(`(snap-\w+).*deleted .git/refs/heads/removed`).
		FindStringSubmatch(w.Run(w.Host, "undo", "--brief", "-n", "99"))
	w.Run(w.Host, "undo", deletion[1])
	equal(t, "the deleted branch", w.Git("show", "removed:removed"), "work")
}

func TestAWorktreeStaysIfItsIgnoredFilesCannotBeKept(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": ".env\n"})
	a := w.Serve("--plugins", "git,recipe")
	dir := rig.Get[struct{ Path string }](a, "git_worktree_add", rig.Args{"name": "work", "branch": "work"}).Path
	sdktest.WriteFiles(t, dir, map[string]string{"a": "work", ".env": "A=1"})
	w.In(dir).Git("add", "a")
	w.In(dir).Git("commit", "-qm", "Work")

	const why = "no plugin that keeps the undo history"
	sdktest.Contains(t, a.OK("git_land", rig.Args{"working_dir": dir, "cleanup": true}), "The cleanup was not done", why)
	sdktest.Contains(t, a.Fail("git_worktree_remove", rig.Args{"name": dir}, "uncommitted_changes"), why)
	equal(t, "the ignored file", sdktest.ReadFile(t, dir, ".env"), "A=1")
	sdktest.Contains(t, a.OK("git_worktree_remove", rig.Args{"name": dir, "force": true}), "cannot_undo", why)
}

func TestAnAgentsWorkIsUndoneThoughItsWorktreesHaveGone(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{".worktrees", "../outside"} {
		w := rig.New(t)
		w.InitRepo(map[string]string{".gitignore": "notes\n", ".safe-dev.toml": "test = ['true']"})
		w.Setenv("LDS_WORKTREES_DIR", folder)
		a := w.Serve("--plugins", "git,recipe,sandbox")
		start := w.Git("rev-parse", "HEAD")
		work := func(branch string) string {
			dir := rig.Get[struct{ Path string }](a, "git_worktree_add", rig.Args{"name": "task", "branch": branch}).Path
			for _, name := range []string{branch, "notes"} {
				a.OK("write_file", rig.Args{"path": name, "content": "work", "working_dir": dir})
			}
			return dir
		}
		first := work("landed")
		a.OK("git_commit", rig.Args{"message": "Work", "working_dir": first})
		removal := stepID.FindString(a.OK("git_land", rig.Args{"working_dir": first, "cleanup": true}))
		w.Run(w.Host, "undo", removal)
		equal(t, "the ignored file", sdktest.ReadFile(t, first, "notes"), "work")
		w.Must(os.RemoveAll(first))
		goBack := []string{"undo", "--since", "1h", "--agent", agentNames(w)[0]}
		sdktest.Contains(t, w.Run(w.Host, append(goBack, "--dry-run")...), "has been removed", "Would be deleted: landed")

		// A new worktree at the same place does not inherit the steps of the first.
		second := work("unfinished")
		w.Run(w.Host, goBack...)
		equal(t, "the main branch", w.Git("rev-parse", "HEAD"), start)
		equal(t, "the second worktree", w.In(second).Git("status", "--short", "--ignored"), "")
	}
}
