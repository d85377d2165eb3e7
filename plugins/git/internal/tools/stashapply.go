package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var stashApplyTool = sdk.Tool{
	Name:        "git_stash_apply",
	Description: "Apply a stash entry to a clean checkout, and keep it. Then call git_stash_finalize or git_stash_abort.",
	Effect:      sdk.Write,
	Listed:      sdk.NotInCodeProfile,
	Handler:     writingShared(stashApply),
}

var stashAbortTool = sdk.Tool{
	Name:        "git_stash_abort",
	Description: "Undo git_stash_apply, and keep the entry.",
	Effect:      sdk.Write,
	Listed:      sdk.NotInCodeProfile,
	Handler:     writingShared(stashAbort),
}

type stashApplyResult struct {
	Index             int      `json:"index"`
	SHA               string   `json:"sha"`
	AppliedPaths      []string `json:"applied_paths"`
	RestoredUntracked []string `json:"restored_untracked"`
	EntryKept         bool     `json:"entry_kept"`
	// Saved holds bytes of the overwritten files that git had no copy of.
	Saved *git.Saved `json:"saved,omitempty"`
}

func stashApply(ctx context.Context, w *workspace.Workspace, args entryArgs) (*stashApplyResult, error) {
	entry, err := args.find(ctx, w)
	if err != nil {
		return nil, err
	}
	untracked, err := w.StashedUntracked(ctx, entry)
	if err != nil {
		return nil, err
	}
	change, err := planStashApply(ctx, w, entry, untracked)
	if err != nil {
		return nil, err
	}
	result := &stashApplyResult{Index: entry.Index, SHA: entry.SHA, RestoredUntracked: untracked, EntryKept: true}
	if result.Saved, err = w.SaveHidden(ctx, change); err != nil {
		return nil, err
	}
	if err := w.Apply(ctx, change, func(repo *git.Repo) error { return repo.ApplyStash(ctx, entry) }); err != nil {
		return nil, explainStashFailure(err)
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	result.AppliedPaths = st.Edited()
	applied := workspace.Applied{SHA: entry.SHA, Head: st.Head, Tracked: result.AppliedPaths, Untracked: untracked}
	return result, w.Applied().Write(applied)
}

// planStashApply finds the files that an entry may write, and refuses if there is uncommitted work.
func planStashApply(
	ctx context.Context, w *workspace.Workspace, entry git.Stash, untracked []string,
) (change workspace.Change, err error) {
	change.Tool = "git_stash_apply"
	if change.Before, err = statusForHistory(ctx, w); err != nil {
		return change, err
	}
	if edited := change.Before.Edited(); len(edited) > 0 {
		const message = "stash apply refused: tracked files have changes (%s); commit, stash or restore them first"
		return change, aboutFiles(codeUncommitted, message, edited)
	}
	incoming, err := w.Incoming(ctx, entry.SHA+"^1", entry.SHA)
	if err != nil {
		return change, err
	}
	collisions, err := w.InTheWayOf(ctx, incoming)
	if err != nil {
		return change, err
	}
	collisions = append(collisions, w.FilesAt(untracked)...)
	if len(collisions) > 0 {
		const message = "stash apply refused: it would overwrite %s; move them away first"
		return change, aboutFiles(codeUncommitted, message, collisions)
	}
	renamed, err := w.RenameTargets(ctx, incoming, entry.SHA+"^1", change.Before.Head)
	change.Paths = git.Union(incoming.Paths, renamed, untracked)
	return change, err
}

func explainStashFailure(err error) error {
	failure, ok := errors.AsType[*workspace.Failure](err)
	switch {
	case !ok || !failure.Undone:
		return fmt.Errorf("stash apply failed: %w", err)
	case len(failure.Conflicts) > 0:
		const message = "stash apply failed (rolled back): conflicts in %s; " +
			"the entry is kept, and git_stash_show has its patch"
		return aboutFiles(codeStashConflict, message, failure.Conflicts)
	}
	return fmt.Errorf("stash apply failed (rolled back): %w", err)
}

type stashAbortResult struct {
	Index            int        `json:"index"`
	SHA              string     `json:"sha"`
	RevertedPaths    []string   `json:"reverted_paths"`
	RemovedUntracked []string   `json:"removed_untracked"`
	EntryKept        bool       `json:"entry_kept"`
	Saved            *git.Saved `json:"saved"`
}

func stashAbort(ctx context.Context, w *workspace.Workspace, args entryArgs) (*stashAbortResult, error) {
	entry, err := args.find(ctx, w)
	if err != nil {
		return nil, err
	}
	applied, err := w.Applied().Read()
	if err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	if applied.SHA != entry.SHA || applied.Head != st.Head {
		const message = "stash abort refused: git_stash_apply has not applied entry %d to %s since its last commit; " +
			"to discard changes, use git_restore"
		return nil, sdk.Errorf(codeStashNotApplied, message, entry.Index, w.Path)
	}
	reverted := git.Among(applied.Tracked, st.Changed())
	result := &stashAbortResult{Index: entry.Index, SHA: entry.SHA, EntryKept: true, RevertedPaths: reverted}
	// The files may have been edited, or come to be ignored, since they were applied.
	paths := slices.Concat(reverted, applied.Untracked)
	change := workspace.Change{Tool: "git_stash_abort", Before: st, Paths: git.Union(paths, w.FilesAt(paths))}
	if result.Saved, err = w.SaveDiscarded(ctx, change); err != nil {
		return nil, err
	}
	err = w.Apply(ctx, change, func(*git.Repo) (err error) {
		if len(reverted) > 0 {
			err = w.Restore(ctx, st.Head, git.Literal(reverted...), true)
		}
		if err == nil {
			result.RemovedUntracked, err = w.RemoveUntracked(ctx, applied.Untracked)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, w.Applied().Write(workspace.Applied{})
}
