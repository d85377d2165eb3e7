package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/landing"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// advanceTarget moves the target from a commit to one of its descendants, along with
// the checkout that is on it. Once begun, it is not stopped by the end of ctx.
func (r *landRequest) advanceTarget(ctx context.Context, from, to string) error {
	w, branch := r.from, r.into
	dir, err := w.CheckedOut(ctx, branch)
	if err != nil {
		return err
	}
	if dir == "" {
		err = advanceBranch(ctx, w.Session, branch, from, to)
	} else {
		err = r.advanceCheckout(ctx, dir, from, to)
	}
	if err == nil {
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	switch tip, tipErr := w.Tip(ctx, branch); {
	case tipErr == nil && tip == to:
		return nil // only what follows the move has failed, such as a hook
	case tipErr == nil && tip != from:
		return landing.ErrTargetMoved
	}
	return fmt.Errorf("the checks passed, but nothing landed: %w", err)
}

func advanceBranch(ctx context.Context, s *sdk.Session, branch, from, to string) error {
	w, err := workspace.Manage(ctx, s)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.RefuseForeign(claims.Branch(branch)); err != nil {
		return err
	}
	if err := refuseOperationOn(ctx, w, branch); err != nil {
		return err
	}
	if dir, err := w.CheckedOut(ctx, branch); err != nil || dir != "" {
		return cmp.Or(err, landing.ErrTargetMoved)
	}
	return w.AdvanceBranch(context.WithoutCancel(ctx), branch, from, to)
}

// refuseOperationOn refuses a branch that is being rebased or bisected, and that no checkout is on meanwhile.
func refuseOperationOn(ctx context.Context, w *workspace.Workspace, branch string) error {
	if dir, err := w.CheckedOut(ctx, branch); err != nil || dir != "" {
		return err
	}
	for _, checkout := range w.All() {
		if repo := w.At(checkout); repo.DetachedFrom() == branch {
			return workspace.InProgressIn(ctx, w.Session, repo).Refusal()
		}
	}
	return nil
}

func (r *landRequest) advanceCheckout(ctx context.Context, dir, from, to string) error {
	w, err := workspace.Write(ctx, r.from.Session, dir)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	if st.Branch != r.into || st.Head != from {
		return landing.ErrTargetMoved
	}
	incoming, err := w.Incoming(ctx, from, to)
	if err != nil {
		return err
	}
	risked, err := w.InTheWayOf(ctx, incoming)
	if err != nil {
		return err
	}
	if risked = append(risked, git.Among(st.Edited(), incoming.Paths)...); len(risked) > 0 {
		return aboutFiles(codeUncommitted, "the target's checkout has uncommitted files in the way (%s). Unless they are "+
			"yours, leave them as they are: ask the user to commit or stash them, and call git_land again", risked)
	}
	ctx = context.WithoutCancel(ctx)
	change := workspace.Change{Tool: "git_land", Before: st, Paths: incoming.Paths}
	return r.apply(ctx, w, change, func(repo *git.Repo) error {
		_, err := repo.Merge(ctx, to, "git_land", true)
		return err
	})
}

// apply makes a change to a checkout, after it has saved the bytes there that git has no copy of.
func (r *landRequest) apply(
	ctx context.Context,
	w *workspace.Workspace,
	change workspace.Change,
	run func(*git.Repo) error,
) error {
	saved, err := w.SaveHidden(ctx, change)
	if err != nil {
		return err
	}
	if saved != nil {
		const note = "Files in %s held more than git stores of them, and are saved in %s"
		r.savedNotes = append(r.savedNotes, fmt.Sprintf(note, w.Path, saved.Ref))
	}
	return w.Apply(ctx, change, run)
}
