package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// touches says what a write may do to its checkout.
type touches struct {
	// files says that it takes or discards uncommitted changes, and history that it replaces commits by force.
	files, history bool
	// branch says that it moves the branch, or leaves it.
	branch bool
}

// guardShared keeps an agent that has a worktree from harming what all share:
// the work of others in the main checkout, and the branch that work lands on.
func guardShared(ctx context.Context, w *workspace.Workspace, at where, write touches) error {
	own, err := w.OwnWorktrees()
	if err != nil || len(own) == 0 {
		return err
	}
	if at.WorkingDir == "" && !w.Linked() {
		if err := refuseForgottenWorktree(ctx, w, own, write); err != nil {
			return err
		}
	}
	if !write.branch || !w.IsTarget(w.Branch()) {
		return nil
	}
	if gated, err := w.Gated(ctx); err != nil || !gated {
		return err
	}
	const message = "nothing was changed: %s is where work lands, and an agent that has a worktree moves it only " +
		"through the project's checks. Do this in your worktree (%s), by passing that as working_dir, and then land it"
	return sdk.Errorf(codeChecksRequired, message, w.Branch(), firstFew(own))
}

// refuseForgottenWorktree refuses a write that names no checkout, if it would take or discard work in the main one.
func refuseForgottenWorktree(ctx context.Context, w *workspace.Workspace, own []string, write touches) error {
	what := "commits"
	if !write.history {
		// While the caller's own merge or rebase is open here, it is plainly this checkout that is meant.
		if !write.files || w.InProgress(ctx).Mine() {
			return nil
		}
		st, err := w.Status(ctx)
		if err != nil || st.Clean() {
			return err
		}
		what = "uncommitted changes (" + firstFew(append(st.Changed(), st.Untracked...)) + ")"
	}
	const message = "nothing was changed: with no working_dir this would act on the main checkout, whose %s may be " +
		"someone else's. Pass your worktree as working_dir (%s) or, if you do mean the main checkout, %s"
	return sdk.Errorf(codeSharedCheckout, message, what, firstFew(own), w.Path)
}
