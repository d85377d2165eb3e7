package tools

import (
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAdviceNamesTheToolsThatTheAgentHas(t *testing.T) {
	f := setup(t)
	f.Wire.Tools = []string{"git_commit", "git_merge_abort", "git_session_release"}
	tree := f.worktree("w")
	tree.commit("Theirs", files{"a.txt": "theirs\n"})
	f.commit("Ours", files{"a.txt": "ours\n"})

	kept := f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, codeConflict)
	sdktest.Contains(t, kept.Text, "call git_commit, or call git_merge_abort")
	sdktest.Contains(t, kept.Details, "a.txt")

	other := f.another()
	f.Stop()
	sdktest.Contains(t, other.OK("git_status", nil).Text, "git_session_release")
	sdktest.Contains(t, other.Fail("git_worktree_remove", args{"name": "w"}, sdk.CodeNotOwned).Text, "git_session_release")
}
