package e2e

import (
	"strconv"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// addWorktree has agent add a worktree and a branch of that name, and returns the World inside it.
func addWorktree(w *rig.World, agent *rig.Agent, name string) *rig.World {
	return w.In(rig.Get[struct{ Path string }](agent, "git_worktree_add", rig.Args{"name": name, "branch": name}).Path)
}

func TestGitTwoHostsOnOneRepository(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"README.md": "Hello\n"})
	first, second := w.Serve(), w.Serve()
	tree := addWorktree(w, first, "feature")
	tree.Write(map[string]string{"done.txt": "done\n"})
	commit := rig.Args{"working_dir": tree.Dir, "message": "Work"}
	first.OK("git_commit", commit)
	tree.Write(map[string]string{"draft.txt": "draft\n"})

	// A claim rests on the host, so it outlasts the plugin that made it.
	first.KillPlugin("git")
	for _, root := range []string{tree.Dir, w.Dir} {
		second.OK("session_start", rig.Args{"root": root})
		for tool, args := range map[string]rig.Args{
			"git_commit":          commit,
			"git_merge":           {"branch": "main", "into_branch": "feature"},
			"git_reset":           {"working_dir": tree.Dir, "mode": "hard", "target": "main"},
			"git_stash_push":      {"working_dir": tree.Dir, "include_untracked": true},
			"git_worktree_remove": {"name": "feature", "force": true},
			"git_branch_delete":   {"branch": "feature"},
			"git_adopt":           {"name": "feature"},
		} {
			sdktest.Contains(t, second.Fail(tool, args, "not_owned"), "git_adopt")
		}
		sdktest.Contains(t, second.OK("git_adopt", nil), `"adopted_worktrees":[]`)
	}
	sdktest.Contains(t, second.OK("git_status", rig.Args{"working_dir": tree.Dir}), "draft.txt")
	second.OK("git_merge", rig.Args{"branch": "feature", "into_branch": "main"})
	sdktest.Contains(t, first.OK("git_worktree_list", nil), `"owned":true`)

	first.Kill()
	second.Fail("git_commit", commit, "not_owned")
	sdktest.Contains(t, second.OK("git_adopt", nil), tree.Dir, `"adopted_branches":["feature"]`)
	second.OK("git_commit", commit)
	second.OK("git_merge", rig.Args{"branch": "feature", "into_branch": "main"})
	second.OK("git_worktree_remove", rig.Args{"name": "feature"})
	second.OK("git_branch_delete", rig.Args{"branch": "feature"})
	sdktest.Contains(t, w.Git("ls-files"), "done.txt", "draft.txt")
}

func TestGitHostsMergeAtOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"README.md": "Hello\n"})
	var agents sync.WaitGroup
	for _, prefix := range []string{"a", "b"} {
		agent := w.Serve()
		agents.Go(func() {
			for i := range 3 {
				name := prefix + strconv.Itoa(i)
				tree := addWorktree(w, agent, name)
				tree.Write(map[string]string{name: name})
				agent.OK("git_commit", rig.Args{"working_dir": tree.Dir, "message": name})
				agent.OK("git_merge", rig.Args{"branch": name, "into_branch": "main"})
				agent.OK("git_worktree_remove", rig.Args{"name": name})
				agent.OK("git_branch_delete", rig.Args{"branch": name})
			}
		})
	}
	agents.Wait()
	sdktest.Contains(t, w.Git("ls-files"), "a0\na1\na2\nb0\nb1\nb2")
	if left := w.Git("status", "--porcelain") + w.Git("branch", "--list", "[ab]*"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestGitWorkerInAnOrchestratorsWorktree(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{"README.md": "Hello\n"})
	orchestrator := w.Serve()
	tree := addWorktree(w, orchestrator, "task")
	worker := tree.Serve()
	tree.Write(map[string]string{"result.txt": "42\n"})
	worker.OK("git_commit", rig.Args{"message": "Do the task"})

	orchestrator.OK("git_merge", rig.Args{"branch": "task", "into_branch": "main"})
	remove := rig.Args{"name": "task", "force": true}
	orchestrator.Fail("git_worktree_remove", remove, "in_use")
	w.Must(worker.Close())
	orchestrator.OK("git_worktree_remove", remove)
	sdktest.Contains(t, w.Git("ls-files"), "result.txt")
}
