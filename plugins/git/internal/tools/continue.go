package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var continueTool = sdk.Tool{
	Name:        "git_continue",
	Description: "Go on with your merge, rebase, pick or revert after fixing its conflicts.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(continueOperation),
}

type continueArgs struct {
	sideChoice
	where
}

func continueOperation(ctx context.Context, w *workspace.Workspace, args continueArgs) (*historyResult, error) {
	open, err := ownOperation(ctx, w)
	if err != nil {
		return nil, err
	}
	if open.Start.Interrupted {
		const message = "a step of the %s failed partway, so it cannot go on; undo it with git_abort, which saves your work"
		return nil, sdk.Errorf(workspace.CodeInProgress, message, open.Operation)
	}
	if err := args.settle(ctx, w, open); err != nil {
		return nil, err
	}
	onto := w.RebaseBase()
	plan, err := planCommit(ctx, w, commitArgs{resolutionOnly: true})
	if err != nil {
		return nil, err
	}
	w.Record(ctx, open.Start.PlannedPaths())
	if err := commitResolution(ctx, w, plan, open); err != nil {
		return nil, err
	}
	if open.Operation != git.Merge {
		if err := takeNextSteps(ctx, w, open); err != nil {
			return nil, err
		}
	}
	result, err := describeHistory(ctx, w, open.Operation, open.Start.Head, onto)
	if err == nil && open.Operation == git.Rebase {
		result.Saved, err = w.SavedAs(ctx, open.Start.Head)
	}
	return result, err
}

// commitResolution commits the step at which the operation has stopped, unless it was resolved to no change.
func commitResolution(ctx context.Context, w *workspace.Workspace, plan *commitPlan, open workspace.InProgress) error {
	if open.Operation == git.Merge {
		return plan.carryOut(ctx, w, func() error { return plan.commit(ctx, w, w.PreparedMessage()) })
	}
	// The next steps need an index with nothing staged, and a rebase needs clean files too.
	blocking := git.Union(plan.others, git.Among(plan.leftAlone, open.Start.PlannedPaths()))
	if open.Operation == git.Rebase {
		blocking = git.Union(blocking, plan.leftAlone)
	}
	if len(blocking) > 0 {
		const message = " cannot go on, because other files have changes (%s); " +
			"restore them, or call git_abort, which keeps them"
		return aboutFiles(codeUncommitted, "the "+string(open.Operation)+message, blocking)
	}
	return plan.carryOut(ctx, w, func() error {
		if staged, err := w.StagedPaths(ctx); err != nil || len(staged) == 0 {
			return err
		}
		return w.CommitStep(ctx, open.Operation)
	})
}

// takeNextSteps runs the rest of a rebase or a series of picks, up to its end or its next conflict.
func takeNextSteps(ctx context.Context, w *workspace.Workspace, open workspace.InProgress) error {
	if operation, _ := w.Operation(ctx); operation == "" {
		return nil
	}
	// If a step fails or is cut off, any file of the plan may be half written.
	start := open.Start
	start.Interrupted, start.Files = true, start.Planned
	if err := w.StoreOperation(start); err != nil {
		return err
	}
	cause := w.Continue(ctx, open.Operation)
	if cause == nil {
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	if operation, _ := w.Operation(ctx); operation == "" {
		const message = "%w\nThe %s is done. Before you commit, git_restore the files that git could not write"
		return fmt.Errorf(message, cause, open.Operation)
	}
	conflicts, err := w.Unmerged(ctx)
	if err != nil || len(conflicts) == 0 || git.CutShort(cause) {
		return fmt.Errorf("%w\nThe %s is still in progress; undo it with git_abort", cause, open.Operation)
	}
	if err := w.NoteOperation(ctx, open.Start); err != nil {
		return err
	}
	return keptConflict(w, open.Operation, conflicts)
}
