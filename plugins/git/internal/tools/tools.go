// Package tools holds the tools of the git plugin.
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
