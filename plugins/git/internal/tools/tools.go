// Package tools holds the tools of the git plugin.
//
// git_worktree_add waits 20 s for the project's setup, which then goes on in the background.
//
// git_worktree_remove treats what a worktree holds in these ways:
//
//   - Edits that status hides, and a detached HEAD that no ref reaches, are saved.
//   - Uncommitted changes, and the agent's unfinished merge, need force, and are saved.
//   - Ignored files that the undo history cannot keep need force. They are deleted, and the result says so.
//   - A repository in an ignored folder, and files in a submodule that is not checked out, need force. They are
//     moved to .kept in the worktrees folder.
//   - Another worktree, an untracked repository, a changed submodule, someone else's operation and a lock are
//     refused even with force.
//
// git_land's cleanup leaves a worktree and its branch if they hold more than what landed, if a run is going there,
// or if the undo history cannot keep the ignored files.
//
// git_log returns up to 10,000 commits, and git_cherry_pick takes 1,000. A file whose name is not UTF-8 can be
// selected only by a glob or by its folder.
package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/lend"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	sdkfiles "github.com/lds/lds/sdk/files"
)

// Plugin returns the git plugin.
func Plugin() sdk.Plugin {
	lender := new(lend.Lender)
	return sdk.Plugin{
		Name:         "git",
		Instructions: instructions,
		Config:       append([]sdk.ConfigTable{workspace.Config}, sdkfiles.Config()...),
		Programs: []sdk.Program{
			{Name: "git", Hint: "install git", MinVersion: "2.34"},
			{Name: "gh", Hint: "publicity asks GitHub through it: https://cli.github.com", Optional: true},
		},
		Tools: append([]sdk.Tool{
			statusTool, logTool, diffTool, showTool, blameTool,
			commitTool, resetTool, restoreTool, tagTool,
			mergeTool, rebaseTool, cherryPickTool, revertTool, continueTool, abortTool, mergeAbortTool,
			branchListTool, branchStatusTool, branchDeleteTool, switchTool,
			adoptTool, sessionReleaseTool,
			stashListTool, stashShowTool, stashPushTool, stashApplyTool, stashAbortTool, stashFinalizeTool, stashRestoreTool,
			remoteListTool, fetchTool, pushTool, unpushedCommitsTool, isPushedTool, tagPushedTool,
			publicityTool,
		}, worktreeTools...),
		Commands:   append([]sdk.Command{savedCommand}, worktreeCommands...),
		Inspect:    inspect,
		GitLender:  lender,
		OwnerEnded: lender.EndOwner,
	}
}

const instructions = "To work apart from other agents: git_worktree_add, pass its path as working_dir, " +
	"and git_commit. " +
	"Then git_land checks the work and lands it. " +
	"A result's saved ref holds what was discarded or rewritten; it works wherever a commit does."

func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	return sdk.Inspection{Info: mentionAdoptable(s), Checks: checkWorktrees(s)}
}

// The error codes of these tools, beside those of the sdk.
const (
	codeChoiceNeeded    = "conflict_needs_choice"
	codeChecksRequired  = "checks_required"
	codeSharedCheckout  = "shared_checkout"
	codeStillLanding    = "landing_in_progress"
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
	codeShared          = "shared_history"
	codeStashConflict   = "stash_conflict"
	codeStashNotApplied = "stash_not_applied"
	codeStashShifted    = "stash_shifted"
	codeUncommitted     = "uncommitted_changes"
)
