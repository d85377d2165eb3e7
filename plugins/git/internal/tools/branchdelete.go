package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var branchDeleteTool = sdk.Tool{
	Name:        "git_branch_delete",
	Description: "Delete a merged branch of yours.",
	Effect:      sdk.Write,
	Lean:        true,
	Listed:      sdk.NotInCodeProfile,
	Handler:     managing(branchDelete),
}

type branchDeleteArgs struct {
	Branch string `json:"branch" desc:"The local branch to delete, which no checkout may be on"`
}

type branchDeleteResult struct {
	Branch string `json:"branch"`
	SHA    string `json:"sha"`
}

func branchDelete(ctx context.Context, w *workspace.Workspace, args branchDeleteArgs) (*branchDeleteResult, error) {
	branch, err := w.LocalBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	item := claims.Branch(branch.Name)
	if err := w.CheckRemovable(item); err != nil {
		return nil, err
	}
	if err := refuseCheckedOut(ctx, w, branch.Name); err != nil {
		return nil, err
	}
	if merged, err := w.Merged(ctx, branch); err != nil {
		return nil, err
	} else if !merged {
		const message = "%s is not fully merged: it has commits that no other branch has; merge it with git_merge first"
		return nil, sdk.Errorf(codeNotMerged, message, branch.Name)
	}
	if err := w.DeleteBranch(ctx, branch.Name); err != nil {
		return nil, err
	}
	return &branchDeleteResult{Branch: branch.Name, SHA: branch.SHA}, w.Claims.Drop(ctx, item)
}
