package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

func refuseCheckedOut(ctx context.Context, w *workspace.Workspace, branch string) error {
	for _, checkout := range w.All() {
		if branchInUse(w, checkout) != branch {
			continue
		}
		if operation, _ := git.Open(w.Session, checkout).Operation(ctx); operation != "" {
			const message = "%s is checked out in %s, where a %s is in progress"
			return sdk.Errorf(workspace.CodeInUse, message, branch, checkout.Path, operation)
		}
		const message = "%s is checked out in %s; work there, or free it with git_worktree_remove or git_switch"
		return sdk.Errorf(workspace.CodeInUse, message, branch, checkout.Path)
	}
	return nil
}

// branchInUse returns the branch that a checkout is on, or that its rebase or bisect will return to.
func branchInUse(w *workspace.Workspace, checkout roots.Checkout) string {
	if branch := checkout.Branch(); branch != "" {
		return branch
	}
	return git.Open(w.Session, checkout).DetachedFrom()
}
