package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// carryOut stages the plan's files, and calls commit. If no commit comes of it, the index is as before.
func (p *commitPlan) carryOut(ctx context.Context, w *workspace.Workspace, commit func() error) error {
	before, err := w.CopyIndex()
	if err != nil {
		return err
	}
	defer before.Discard()
	if err = p.stage(ctx, w); err == nil {
		err = commit()
	}
	if err == nil {
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	if head, _ := w.Head(ctx); head != p.chosen.Head {
		return fmt.Errorf("HEAD has moved to %s, so a commit may have been made, but: %w", git.Short(head), err)
	}
	if failed := before.PutBack(); failed != nil {
		sdk.Logger(ctx).Warn("the files of a failed commit stay staged", "error", failed)
	}
	return err
}

func (p *commitPlan) stage(ctx context.Context, w *workspace.Workspace) error {
	if err := w.Stage(ctx, p.chosen, p.newFiles); err != nil {
		return err
	}
	if p.operation == "" && len(p.chosen.Conflicts()) == 0 {
		return nil
	}
	marked, err := w.LeftoverMarkers(ctx, p.operation)
	marked = git.Without(marked, p.others)
	if len(marked) > 0 {
		const message = "conflict markers are left in %s; edit them out and call again, or call git_abort"
		return aboutFiles(codeMarkers, message, marked)
	}
	return err
}

func (p *commitPlan) commit(ctx context.Context, w *workspace.Workspace, message string) error {
	options := git.CommitOptions{Message: message, Amend: p.amend}
	if p.operation != "" {
		return w.WithoutStaged(ctx, p.others, func(repo *git.Repo) error { return repo.Commit(ctx, options) })
	}
	staged, err := w.StagedPaths(ctx)
	if err != nil {
		return err
	}
	mine := git.Without(staged, p.others)
	if len(p.others) > 0 {
		// git takes the named paths from the working tree, where a skipped dotfile still is.
		mine = git.Without(mine, p.guard.Skipped)
		options.Only, options.Paths = true, mine
	}
	if len(mine) == 0 && !p.amend {
		return p.nothingToCommit(w)
	}
	return w.Commit(ctx, options)
}

func (p *commitPlan) nothingToCommit(w *workspace.Workspace) error {
	const elsewhere = "If your changes are in a worktree, pass it as working_dir"
	switch {
	case len(p.guard.Skipped) > 0:
		const message = "nothing to commit but new dotfiles (%s); force_dot commits those that are not ignored. "
		return aboutFiles(codeNothingToCommit, message+elsewhere, p.guard.Skipped)
	case len(p.submodulesSkipped) > 0:
		const message = "nothing to commit but submodules that have no new commit (%s); to commit their files, " +
			"call session_start there, and to record the commit that one is at, name it in paths"
		return aboutFiles(codeNothingToCommit, message, p.submodulesSkipped)
	}
	return sdk.Errorf(codeNothingToCommit, "nothing to commit in %s. "+elsewhere, w.Path)
}
