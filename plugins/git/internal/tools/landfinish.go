package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// finish tidies the worktree after its commits have landed. The landing stands
// whatever happens here, so a failure is a note in the result.
func (r *landRequest) finish(ctx context.Context, result *landResult) {
	ctx, cancel := context.WithTimeout(ctx, r.from.Session.Timeout)
	defer cancel()
	if r.cleanup {
		err := r.cleanUp(ctx, result)
		if err == nil {
			result.CleanedUp = true
			return
		}
		result.Notes = append(result.Notes, "The cleanup was not done: "+err.Error())
	}
	if r.rewrites() && r.status.Branch != "" && r.from.Exists(".git") {
		if err := r.follow(ctx, result); err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf(
				"%s keeps its original commits, since %v. Start further work from %s.", r.work.Branch, err, r.work.Into))
		}
	}
}

// rewrites reports whether the target gets new commits in place of the work's own.
func (r *landRequest) rewrites() bool { return r.work.Strategy != queue.Merge }

var errNewCommits = errors.New("the worktree's HEAD has moved since git_land was called")

// follow moves the branch to the commit that has replaced its own. Its next
// landing would otherwise conflict with this one.
func (r *landRequest) follow(ctx context.Context, result *landResult) error {
	if r.status.Head == result.SHA {
		return nil
	}
	w, err := workspace.Write(ctx, r.from.Session, r.from.Path)
	if err != nil {
		return err
	}
	defer w.Close()
	st, err := w.Status(ctx)
	if err != nil || st.Head != r.status.Head || st.Branch != r.status.Branch {
		return errors.Join(err, errNewCommits)
	}
	if claim, err := w.Claims.Look(claims.Branch(r.status.Branch)); err != nil || claim.Standing != claims.Mine {
		return errors.Join(err, errors.New("it is not your own branch"))
	}
	if pushed, err := w.AnyPushedSince(ctx, result.SHA, r.status.Head); err != nil || pushed {
		return errors.Join(err, errors.New("they have been pushed"))
	}
	if err := r.keepOriginals(ctx, w.Repo, result); err != nil {
		return err
	}
	change, err := planCheckOut(ctx, w, "git_land", st, result.SHA)
	if err != nil {
		return err
	}
	saved, err := w.SaveHidden(ctx, change)
	if err != nil {
		return err
	}
	result.noteSaved(w.Path, saved)
	return w.Apply(ctx, change, func(repo *git.Repo) error { return repo.ReplaceHead(ctx, st.Branch, result.SHA) })
}

// keepOriginals keeps the work's own commits reachable, unless the target has them.
func (r *landRequest) keepOriginals(ctx context.Context, repo *git.Repo, result *landResult) error {
	if !r.rewrites() || result.Saved != nil {
		return nil
	}
	base, err := repo.MergeBase(ctx, r.status.Head, result.SHA)
	if err == nil && base != r.status.Head {
		result.Saved, err = repo.SaveCommit(ctx, r.status.Head)
	}
	return err
}

// cleanUp removes the worktree and its branch, if they hold nothing but what has landed.
func (r *landRequest) cleanUp(ctx context.Context, result *landResult) error {
	s := r.from.Session
	if !r.from.Linked() || roots.Within(r.from.Path, s.Root) {
		return errors.New("the session's root is in that checkout")
	}
	onlyLandedWork := func(tree *git.Repo) error {
		if head, err := tree.Head(ctx); err != nil || head != r.status.Head || tree.Branch() != r.status.Branch {
			return errors.Join(err, errNewCommits)
		}
		return r.keepOriginals(ctx, tree, result)
	}
	removed, err := removal{checkout: r.from.Checkout, confirm: onlyLandedWork}.run(ctx, s)
	if err != nil {
		return err
	}
	if removed.SnapshotID != "" {
		result.Notes = append(result.Notes, "The worktree's ignored files are in the undo history, as "+removed.SnapshotID)
	}
	if len(removed.CannotUndo) > 0 {
		result.Notes = append(result.Notes, "Not kept of the worktree: "+strings.Join(removed.CannotUndo, "; "))
	}
	if r.status.Branch == "" {
		return nil
	}
	if err := r.deleteBranch(ctx); err != nil {
		return fmt.Errorf("the worktree is removed, and its branch stays: %w", err)
	}
	return nil
}

func (r *landRequest) deleteBranch(ctx context.Context) error {
	w, err := workspace.Manage(ctx, r.from.Session)
	if err != nil {
		return err
	}
	defer w.Close()
	branch := claims.Branch(r.status.Branch)
	if err := w.CheckRemovable(branch); err != nil {
		return err
	}
	if tip, err := w.Tip(ctx, r.status.Branch); err != nil || tip != r.status.Head {
		return errors.Join(err, errNewCommits)
	}
	if err := w.DeleteBranch(ctx, r.status.Branch); err != nil {
		return err
	}
	return w.Claims.Drop(ctx, branch)
}
