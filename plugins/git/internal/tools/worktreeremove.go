package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

var worktreeRemoveTool = sdk.Tool{
	Name:        "git_worktree_remove",
	Description: "Remove a worktree of yours. Its branch stays unless delete_branch is set, and changes need force.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     sdk.Handle(worktreeRemove),
}

type worktreeRemoveArgs struct {
	Name         string `json:"name" min:"1" desc:"The name or path of the worktree to remove"`
	Force        bool   `json:"force,omitempty" desc:"Whether to remove it even with uncommitted work, which is saved first"`
	DeleteBranch bool   `json:"delete_branch,omitempty" desc:"Whether to delete its branch too, whose commits are saved first"`
}

type worktreeRemoveResult struct {
	Path  string     `json:"path"`
	Saved *git.Saved `json:"saved"`
	// Kept is the folder that now has what no commit can hold.
	Kept string `json:"kept,omitempty"`
	// DeletedBranch has the commits of the branch, if that was deleted.
	DeletedBranch *git.Saved `json:"deleted_branch,omitempty"`
	// SnapshotID is the undo step that has the ignored and the uncommitted files.
	SnapshotID string `json:"snapshot_id,omitempty"`
	// CannotUndo names those that the step does not have.
	CannotUndo []string `json:"cannot_undo,omitempty"`
}

// PlainText returns a line for the worktree, and one for each place where its work is now.
func (r *worktreeRemoveResult) PlainText() string { return "Removed " + r.Path + r.whereWorkIs() }

func (r *worktreeRemoveResult) whereWorkIs() string {
	text := ""
	if r.Saved != nil {
		text += "\nIts uncommitted work is saved at " + r.Saved.Ref
	}
	if r.SnapshotID != "" {
		text += "\nIts ignored and uncommitted files are in the undo history, as " + r.SnapshotID
	}
	if len(r.CannotUndo) > 0 {
		text += "\nNot kept: " + strings.Join(r.CannotUndo, "; ")
	}
	if r.Kept != "" {
		text += "\nWhat git could not save was moved to " + r.Kept
	}
	if r.DeletedBranch != nil {
		text += "\nIts branch is deleted, and the commits are saved at " + r.DeletedBranch.Ref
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
	branch := checkout.Branch()
	deletes := args.DeleteBranch && branch != ""
	if deletes {
		if err := w.CheckRemovable(claims.Branch(branch)); err != nil {
			return nil, inAgentsTerms(s, err)
		}
	}
	result, err := removal{checkout: checkout, force: args.Force}.run(ctx, s)
	if err != nil || !deletes {
		return result, inAgentsTerms(s, err)
	}
	result.DeletedBranch, err = saveAndDeleteBranch(ctx, s, branch)
	if err != nil {
		return nil, fmt.Errorf("%s\nBut its branch stays: %w", result.PlainText(), err)
	}
	return result, nil
}

func saveAndDeleteBranch(ctx context.Context, s *sdk.Session, branch string) (*git.Saved, error) {
	w, err := workspace.Manage(ctx, s)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := cmp.Or(w.CheckRemovable(claims.Branch(branch)), refuseCheckedOut(ctx, w, branch)); err != nil {
		return nil, err
	}
	tip, err := w.Tip(ctx, branch)
	if err != nil {
		return nil, err
	}
	saved, err := w.SaveCommit(ctx, tip)
	if err != nil {
		return nil, err
	}
	defer sdk.RecordRun(ctx, s, sdk.Run{Dir: w.Path, Refs: []string{"refs/heads/" + branch}})()
	if err := w.DeleteBranch(ctx, branch); err != nil {
		return nil, err
	}
	return saved, w.Claims.Drop(ctx, claims.Branch(branch))
}

// A removal takes away a linked worktree of the caller's.
type removal struct {
	checkout roots.Checkout
	force    bool
	// confirm, if set, is called under the worktree's lock before anything is changed. Its error stops the removal.
	confirm func(tree *git.Repo) error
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
	tree, err := w.Enter(ctx, r.checkout)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(w.CheckRemovable(claim), tree.CheckDeletable()); err != nil {
		return nil, err
	}
	if going := runs.GoingIn(w.Session, tree.Path); len(going) > 0 {
		return nil, sdk.Errorf(workspace.CodeInUse, "run %s (%s) is still going in the worktree; stop it or wait for it, "+
			"and then remove the worktree", going[0].ID, going[0].Summary())
	}
	if r.confirm != nil {
		if err := r.confirm(tree); err != nil {
			return nil, err
		}
	}
	result := &worktreeRemoveResult{Path: tree.Path}
	if !tree.Exists(".") {
		return result, nil
	}
	if open := workspace.InProgressIn(ctx, w.Session, tree); !open.Mine() || !r.force {
		if err := open.Refusal(); err != nil {
			return nil, err
		}
	}
	if err := tree.AwaitIndex(ctx); err != nil {
		return nil, err
	}
	st, err := tree.Status(ctx)
	if err != nil {
		return nil, err
	}
	if err := saveWork(ctx, tree, st, r.force, result); err != nil {
		return nil, err
	}
	return result, r.deleteFiles(ctx, w.Session, tree, st, result)
}

// deleteFiles deletes a worktree's folder. What is in no commit goes to the undo history.
// Without force, the folder stays if the history cannot take that.
func (r removal) deleteFiles(
	ctx context.Context,
	s *sdk.Session,
	tree *git.Repo,
	st *git.Status,
	result *worktreeRemoveResult,
) error {
	ignored, err := tree.IgnoredEntries(ctx)
	if err != nil {
		return err
	}
	finish := func() sdk.Changes { return sdk.Changes{} }
	run := sdk.Run{Dir: tree.Path, Paths: workspace.Recordable(tree.Path, git.Union(ignored, st.Changed(), st.Untracked))}
	switch {
	case len(run.Paths) == 0:
	case r.force:
		finish = sdk.RecordRun(ctx, s, run)
	default:
		if finish, err = sdk.RecordDeletion(ctx, s, run); err != nil {
			return sdk.Errorf(codeUncommitted, "the worktree stays, since the undo history cannot keep its ignored files: %v. "+
				"Move what matters elsewhere; git_worktree_remove with force then deletes the rest", err)
		}
	}
	err = tree.DeleteFiles()
	changes := finish()
	result.SnapshotID, result.CannotUndo = changes.SnapshotID, changes.CannotUndo
	if err != nil {
		return fmt.Errorf("the worktree is only partly deleted%s: %w", result.whereWorkIs(), err)
	}
	return nil
}

// saveWork saves what would be lost with a worktree, and refuses if it cannot or may not.
func saveWork(ctx context.Context, tree *git.Repo, st *git.Status, force bool, result *worktreeRemoveResult) error {
	unsavable, err := findUnsavable(ctx, tree)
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
	stranded, err := tree.Stranded(ctx, st)
	if err != nil {
		return err
	}
	if stranded || !st.Clean() || len(unsavable.hidden) > 0 {
		if result.Saved, err = tree.Save(ctx, st, "git_worktree_remove", unsavable.hidden...); err != nil {
			return err
		}
	}
	result.Kept, err = moveAside(tree.Path, unsavable.folders)
	return err
}
