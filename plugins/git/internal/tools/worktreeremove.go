package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

var worktreeRemoveTool = sdk.Tool{
	Name:        "git_worktree_remove",
	Description: "Remove a worktree of yours. Its branch stays.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     managing(worktreeRemove),
}

type worktreeRemoveArgs struct {
	Name  string `json:"name" min:"1" desc:"Its name or path"`
	Force bool   `json:"force,omitempty" desc:"Save uncommitted work, and go on"`
}

type worktreeRemoveResult struct {
	Path  string     `json:"path"`
	Saved *git.Saved `json:"saved"`
	// Kept is the folder that now has what no commit can hold.
	Kept string `json:"kept,omitempty"`
}

// PlainText returns a line for the worktree, and one for each place where its work is now.
func (r *worktreeRemoveResult) PlainText() string {
	text := "Removed " + r.Path
	if r.Saved != nil {
		text += "\nIts uncommitted work is saved at " + r.Saved.Ref
	}
	if r.Kept != "" {
		text += "\nWhat git could not save was moved to " + r.Kept
	}
	return text
}

func worktreeRemove(
	ctx context.Context, w *workspace.Workspace, args worktreeRemoveArgs,
) (*worktreeRemoveResult, error) {
	checkout, err := w.FindWorktree(args.Name)
	if err != nil {
		return nil, err
	}
	doomed, err := enterToRemove(ctx, w, checkout)
	if err != nil {
		return nil, err
	}
	return removeWorktree(ctx, w, doomed, args.Force)
}

// enterToRemove takes the lock of a worktree that the caller may remove. w has the repository's lock.
func enterToRemove(ctx context.Context, w *workspace.Workspace, checkout roots.Checkout) (*git.Repo, error) {
	if err := w.CheckRemovable(claims.Worktree(checkout.Path)); err != nil {
		return nil, err
	}
	return w.Enter(ctx, checkout)
}

func removeWorktree(
	ctx context.Context, w *workspace.Workspace, doomed *git.Repo, force bool,
) (*worktreeRemoveResult, error) {
	result := &worktreeRemoveResult{Path: doomed.Path}
	exists := doomed.Exists(".git")
	if exists {
		if open := workspace.InProgressIn(ctx, w.Session, doomed); !open.Mine() || !force {
			if err := open.Refusal(); err != nil {
				return nil, err
			}
		}
		if err := doomed.AwaitIndex(ctx); err != nil {
			return nil, err
		}
		if err := rescue(ctx, doomed, force, result); err != nil {
			return nil, err
		}
	}
	// git's own check would refuse any worktree that has submodules, and rescue has made a stricter one.
	if err := w.RemoveWorktree(ctx, doomed.Path, exists); err != nil {
		return nil, err
	}
	return result, w.Claims.Drop(ctx, claims.Worktree(doomed.Path))
}

// rescue saves what would be lost with a worktree, and refuses if it cannot or may not.
func rescue(ctx context.Context, doomed *git.Repo, force bool, result *worktreeRemoveResult) error {
	st, err := doomed.Status(ctx)
	if err != nil {
		return err
	}
	unsavable, err := findUnsavable(ctx, doomed)
	if err != nil {
		return err
	}
	switch checkouts := append(st.Nested, unsavable.checkouts...); {
	case len(checkouts) > 0:
		return aboutFiles(workspace.CodeInUse,
			"the worktree holds other checkouts (%s), whose work cannot be saved; remove or move them first", checkouts)
	case force:
	case !st.Clean():
		return aboutFiles(codeUncommitted,
			"the worktree has uncommitted changes (%s); commit them, or pass force to save them under refs/lds/ and remove it",
			append(st.Changed(), st.Untracked...))
	case len(unsavable.folders) > 0:
		return aboutFiles(workspace.CodeInUse,
			"the worktree holds repositories or files that git cannot save (%s); pass force to move them aside and remove it",
			unsavable.folders)
	}
	stranded, err := doomed.Stranded(ctx, st)
	if err != nil {
		return err
	}
	if stranded || !st.Clean() || len(unsavable.hidden) > 0 {
		if result.Saved, err = doomed.Save(ctx, st, "git_worktree_remove", unsavable.hidden...); err != nil {
			return err
		}
	}
	result.Kept, err = moveAside(doomed.Path, unsavable.folders)
	return err
}
