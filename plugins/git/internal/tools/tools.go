// Package tools holds the tools of the git plugin.
package tools

import (
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// Plugin returns the git plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "git",
		Instructions: "To work apart from other agents: git_worktree_add, pass its path as working_dir, git_commit, git_merge, " +
			"git_worktree_remove, git_branch_delete. A result's saved.ref holds what was discarded; git_restore takes it as source.",
		Config: []sdk.ConfigTable{workspace.Config},
		Programs: []sdk.Program{
			{Name: "git", Hint: "install git", MinVersion: "2.34"},
			{Name: "gh", Hint: "publicity asks GitHub through it: https://cli.github.com", Optional: true},
		},
		Tools: append([]sdk.Tool{
			statusTool, logTool, diffTool, showTool, blameTool,
			commitTool, mergeTool, mergeAbortTool, continueTool, abortTool, resetTool, restoreTool,
			branchListTool, branchStatusTool, branchDeleteTool, switchTool,
			sessionReleaseTool,
			stashListTool, stashShowTool, stashPushTool, stashApplyTool, stashAbortTool, stashFinalizeTool, stashRestoreTool,
			remoteListTool, fetchTool, pushTool, unpushedCommitsTool, isPushedTool, tagPushedTool,
			publicityTool,
		}, worktreeTools...),
		Commands: worktreeCommands,
	}
}

// The error codes of these tools, beside those of the sdk.
const (
	codeConflict        = "merge_conflict"
	codeMarkers         = "conflict_markers"
	codeNoMerge         = "no_merge"
	codeNoOperation     = "no_operation"
	codeNotCheckedOut   = "not_checked_out"
	codeNotFastForward  = "not_fast_forward"
	codeNotMerged       = "not_merged"
	codeNothingToCommit = "nothing_to_commit"
	codeNothingToStash  = "nothing_to_stash"
	codeOtherStaged     = "other_staged"
	codeStashConflict   = "stash_conflict"
	codeStashNotApplied = "stash_not_applied"
	codeStashShifted    = "stash_shifted"
	codeUncommitted     = "uncommitted_changes"
)
