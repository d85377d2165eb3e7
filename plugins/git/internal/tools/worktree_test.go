package tools

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestWorktreeLifecycle(t *testing.T) {
	f := setup(t)
	f.write(files{".git/info/exclude": "*.log"})
	w := f.worktree("w")
	f.worktree("second")
	equal(t, f.read(".git/info/exclude"), "*.log\n/.worktrees/\n")
	f.wantStatus()
	head := new(f.git("rev-parse", "HEAD"))
	listed := get[worktreeListResult](f, "git_worktree_list", nil).Worktrees
	equal(
		t,
		[]worktreeEntry{listed[0], listed[2]},
		[]worktreeEntry{
			{Path: f.dir, Head: head, Branch: new("main")},
			{Path: w.dir, Head: head, Branch: new("w"), ownership: ownership{Owned: true}},
		},
	)

	sdktest.Contains(t, f.Fail("git_worktree_add", args{"name": "w", "branch": "x"}, "already_exists").Text,
		"worktree already exists: "+w.dir)
	f.Fail("git_worktree_add", args{"name": "x", "branch": "w"}, "in_use")
	f.Fail("git_worktree_add", args{"name": "x", "branch": "w", "base_branch": "main"}, "already_exists")
	f.Fail("git_branch_delete", args{"branch": "w"}, "in_use")

	tip := w.commit("Work", files{"c.txt": "c"})
	f.OK("git_worktree_remove", args{"name": "w"})
	f.Fail("git_branch_delete", args{"branch": "w"}, "not_merged")
	equal(t, get[branchStatusResult](f, "git_branch_status", args{"branch": "w", "base": "main"}),
		branchStatusResult{Branch: "w", Base: "main", Ahead: 1, CommonAncestor: head})

	w = f.worktree("w")
	equal(t, w.git("rev-parse", "HEAD"), tip)
	w.remove(".")
	f.OK("git_worktree_remove", args{"name": w.dir})
	f.OK("git_merge", args{"branch": "w", "into_branch": "main"})
	f.OK("git_branch_delete", args{"branch": "w"})
	equal(t, f.git("branch", "--format=%(refname:short)"), "main\nsecond")
}

func TestWorktreesDir(t *testing.T) {
	f := setup(t)
	for _, name := range []string{"..", "../x", "/tmp/x", "a/b", ".git", "-f"} {
		f.Fail("git_worktree_add", args{"name": name, "branch": "x"}, "invalid_argument")
	}
	elsewhere := sdktest.TempDir(t)
	for _, target := range []string{elsewhere, ".git"} {
		sdktest.Must(t, os.Symlink(target, filepath.Join(f.dir, ".worktrees")))
		f.Fail("git_worktree_add", args{"name": "x", "branch": "x"}, "path_not_allowed")
		f.remove(".worktrees")
	}
	equal(t, f.SetConfig("[git]\nworktrees_dir = 'tmp/[trees]'"), nil)
	equal(t, f.worktree("a").dir, filepath.Join(f.dir, "tmp/[trees]/a"))
	f.wantStatus()
	t.Setenv("LDS_WORKTREES_DIR", elsewhere)
	b := f.worktree("b")
	equal(t, b.dir, filepath.Join(elsewhere, "b"))
	b.write(files{"new": ""})
	equal(t, get[commitResult](b, "git_commit", args{"message": "m"}).FilesChanged, 1)
}

func TestNameOrBranchIsEnough(t *testing.T) {
	f := setup(t)
	f.SetProfile(sdk.ProfileCode)
	f.Fail("git_worktree_add", args{}, "invalid_argument")
	f.Fail("git_worktree_add", args{"name": "../out"}, "invalid_argument")
	for want, a := range map[string]args{
		"/login [login]":         {"name": "login"},
		"/fix-menu [fix/menu]":   {"branch": "fix/menu"},
		"/fix-title [fix/title]": {"name": "fix/title"},
		"/both [fix/both]":       {"name": "both", "branch": "fix/both"},
	} {
		sdktest.Contains(t, f.OK("git_worktree_add", a).Text, want)
	}
}

func TestFailedAddClaimsNothing(t *testing.T) {
	f := setup(t)
	f.Fail("git_worktree_add", args{"name": "w", "branch": "main/x"}, "git_failed")
	f.another().worktree("w")
}

func TestSwitch(t *testing.T) {
	f := setup(t)
	f.write(files{"a.txt": "kept"})
	f.Fail("git_switch", args{"branch": "topic"}, "not_found")
	equal(t, get[switchResult](f, "git_switch", args{"branch": "topic", "create": true}),
		switchResult{Branch: "topic", Previous: new("main"), Created: true, HeadSHA: new(f.git("rev-parse", "HEAD"))})
	f.Fail("git_switch", args{"branch": "main", "create": true}, "already_exists")
	f.another().Fail("git_commit", args{"message": "m"}, "not_owned")
	f.OK("git_switch", args{"branch": "main"})
	f.wantStatus(" M a.txt")
	f.another().Fail("git_switch", args{"branch": "topic"}, "not_owned")
	sdktest.Contains(t, f.OK("git_branch_list", nil).Text, `"current":"main"`, `"owned":true`)
	f.OK("git_branch_delete", args{"branch": "topic"})
}

func TestAnotherOwnerIsRefused(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": "c"})
	w.write(files{"a.txt": "stashed"})
	entry := get[git.Stash](w, "git_stash_push", nil)
	w.write(files{"a.txt": "in progress"})

	other := f.another()
	inWorktree := map[string]args{
		"git_commit": {
			"message": "m",
		},
		"git_reset":   {"mode": "hard", "target": "main", "force": true},
		"git_restore": {"paths": "a.txt"},
		"git_switch": {
			"branch": "x",
			"create": true,
		},
		"git_merge_abort":   {},
		"git_stash_push":    {},
		"git_stash_apply":   {"index": 0},
		"git_stash_abort":   {"index": 0},
		"git_stash_restore": {"sha": entry.SHA},
	}
	anywhere := map[string]args{
		"git_merge": {
			"branch":      "main",
			"into_branch": "w",
		},
		"git_worktree_remove": {"name": "w", "force": true},
		"git_branch_delete":   {"branch": "w"},
		"git_worktree_add": {
			"name":   "x",
			"branch": "w",
		},
		"git_session_release": {"name": "w"},
		"git_stash_finalize":  {"index": 0},
	}
	for _, root := range []string{w.dir, f.dir} {
		other.Wire.Root = root
		for tool, a := range inWorktree {
			if root == f.dir {
				a["working_dir"] = w.dir
			}
			sdktest.Contains(t, other.Fail(tool, a, "not_owned").Text, "git_adopt")
		}
		for tool, a := range anywhere {
			other.Fail(tool, a, "not_owned")
		}
		equal(t, get[sessionReleaseResult](fixture{other.Host, t, root}, "git_session_release", nil), sessionReleaseResult{})
	}
	w.wantStatus(" M a.txt")
	sdktest.Contains(t, other.OK("git_diff", args{"working_dir": w.dir}).Text, "in progress")
	sdktest.Contains(t, other.OK("git_worktree_list", nil).Text, `"owned":false,"owned_by_other":true`)
	other.OK("git_merge", args{"branch": "w", "into_branch": "main"})
}

func TestAdoption(t *testing.T) {
	f := setup(t)
	one, two := f.worktree("one"), f.worktree("two")
	f.worktree("bare")
	f.OK("git_worktree_remove", args{"name": "bare"})
	f.git("branch", "users-own")
	f.another().worktree("live")
	heir := f.another()
	f.Stop()

	one.write(files{"new": ""})
	sdktest.Contains(t, heir.Fail("git_commit", args{"message": "m", "working_dir": one.dir}, "not_owned").Text,
		"git_adopt")
	sdktest.Contains(t, heir.Fail("git_worktree_remove", args{"name": "one"}, "not_owned").Text, "git_adopt")
	equal(t, get[sessionReleaseResult](heir, "git_session_release", args{"name": "one"}),
		sessionReleaseResult{[]string{one.dir}, []string{"one"}})
	heir.OK("git_commit", args{"message": "m", "working_dir": one.dir})
	equal(t, get[sessionReleaseResult](heir, "git_session_release", nil),
		sessionReleaseResult{[]string{two.dir}, []string{"two", "bare"}})
	heir.Fail("git_branch_delete", args{"branch": "users-own"}, "not_owned")
	heir.Fail("git_session_release", args{"name": "main"}, "not_found")
}

func TestConcurrentCommitsInOneCheckout(t *testing.T) {
	f := setup(t)
	var calls sync.WaitGroup
	for i := range 6 {
		name, agent := strconv.Itoa(i), f.another()
		f.write(files{name: name})
		calls.Go(func() { equal(t, agent.Call("git_commit", args{"message": name, "paths": name}).Code, "") })
	}
	calls.Wait()
	equal(t, f.git("rev-list", "--count", "HEAD"), "7")
	f.wantStatus()
}

func TestABranchIsDeletedWithItsWorktreeOnRequest(t *testing.T) {
	f := setup(t)
	tip := f.worktree("w").commit("An experiment", files{"new": "x"})
	saved := get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": "w", "delete_branch": true}).DeletedBranch
	equal(t, f.git("rev-parse", saved.Ref), tip)
	equal(t, f.git("branch"), "* main")

	// The agent's worktree is on a branch that is a person's.
	f.git("branch", "theirs")
	f.worktree("x").git("switch", "-q", "theirs")
	f.Fail("git_worktree_remove", args{"name": "x", "delete_branch": true}, sdk.CodeNotOwned)
	f.OK("git_worktree_remove", args{"name": "x"})
	equal(t, f.git("branch", "--list", "theirs", "--format=%(refname)"), "refs/heads/theirs")
}
