package tools

import (
	"cmp"
	"context"
	"fmt"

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
	Handler:     sdk.Handle(worktreeRemove),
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
func (r *worktreeRemoveResult) PlainText() string { return "Removed " + r.Path + r.whereWorkIs() }

func (r *worktreeRemoveResult) whereWorkIs() string {
	text := ""
	if r.Saved != nil {
		text += "\nIts uncommitted work is saved at " + r.Saved.Ref
	}
	if r.Kept != "" {
		text += "\nWhat git could not save was moved to " + r.Kept
	}
	return text
}

func worktreeRemove(ctx context.Context, s *sdk.Session, args worktreeRemoveArgs) (*worktreeRemoveResult, error) {
	w, err := workspace.Read(s, "")
	if err != nil {
		return nil, err
	}
	checkout, err := w.FindWorktree(args.Name)
	if err != nil {
		return nil, err
	}
	result, err := removal{checkout: checkout, force: args.Force}.run(ctx, s)
	return result, inProfileTerms(s, err)
}

// A removal takes away a linked worktree of the caller's.
type removal struct {
	checkout roots.Checkout
	force    bool
	// confirm, if set, is called under the worktree's lock before anything is changed. Its error stops the removal.
	confirm func(doomed *git.Repo) error
}

// run does the slow part, the worktree's files, under that worktree's lock
// alone. So other agents wait only while git forgets it.
func (r removal) run(ctx context.Context, s *sdk.Session) (*worktreeRemoveResult, error) {
	w, err := workspace.Read(s, "")
	if err != nil {
		return nil, err
	}
	defer w.Close()
	result, err := r.removeFiles(ctx, w)
	if err != nil {
		return nil, err
	}
	if err = w.TradeLocksForRepository(ctx); err == nil {
		err = w.ForgetWorktree(ctx, result.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s\nBut git still lists it, so call git_worktree_remove again: %w", result.PlainText(), err)
	}
	return result, w.Claims.Drop(ctx, claims.Worktree(result.Path))
}

func (r removal) removeFiles(ctx context.Context, w *workspace.Workspace) (*worktreeRemoveResult, error) {
	// The first check spares a wait for a refusal. The second is the one that counts.
	claim := claims.Worktree(r.checkout.Path)
	if err := w.CheckRemovable(claim); err != nil {
		return nil, err
	}
	doomed, err := w.Enter(ctx, r.checkout)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(w.CheckRemovable(claim), doomed.CheckDeletable()); err != nil {
		return nil, err
	}
	if r.confirm != nil {
		if err := r.confirm(doomed); err != nil {
			return nil, err
		}
	}
	result := &worktreeRemoveResult{Path: doomed.Path}
	if !doomed.Exists(".") {
		return result, nil
	}
	if open := workspace.InProgressIn(ctx, w.Session, doomed); !open.Mine() || !r.force {
		if err := open.Refusal(); err != nil {
			return nil, err
		}
	}
	if err := doomed.AwaitIndex(ctx); err != nil {
		return nil, err
	}
	if err := rescue(ctx, doomed, r.force, result); err != nil {
		return nil, err
	}
	if err := doomed.DeleteFiles(); err != nil {
		return nil, fmt.Errorf("the worktree is only partly deleted%s: %w", result.whereWorkIs(), err)
	}
	return result, nil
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
