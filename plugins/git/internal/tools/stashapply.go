package tools

import (
	"context"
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
	Handler:     writingShared(stashApply),
}

var stashAbortTool = sdk.Tool{
	Name:        "git_stash_abort",
	Description: "Undo git_stash_apply, and keep the entry.",
	Effect:      sdk.Write,
	Handler:     writingShared(stashAbort),
}

type stashApplyResult struct {
	Index             int      `json:"index"`
	SHA               string   `json:"sha"`
	AppliedPaths      []string `json:"applied_paths"`
	RestoredUntracked []string `json:"restored_untracked"`
	EntryKept         bool     `json:"entry_kept"`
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
	if err := checkApplicable(ctx, w, entry, untracked); err != nil {
		return nil, err
	}
	if err := w.ApplyStash(ctx, entry); err != nil {
		return nil, rollBack(ctx, w, err, untracked)
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	applied := workspace.Applied{
		SHA:       entry.SHA,
		Head:      st.Head,
		Tracked:   git.Paths(st.Staged, st.Unstaged),
		Untracked: untracked,
	}
	return &stashApplyResult{
			Index:             entry.Index,
			SHA:               entry.SHA,
			AppliedPaths:      applied.Tracked,
			RestoredUntracked: untracked,
			EntryKept:         true,
		}, w.Applied().
			Write(applied)
}

// checkApplicable makes sure that rollBack could destroy nothing.
func checkApplicable(ctx context.Context, w *workspace.Workspace, entry git.Stash, untracked []string) error {
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return err
	}
	if st.Dirty() {
		return aboutFiles(
			codeUncommitted,
			"stash apply refused: tracked files have changes (%s); commit, stash or restore them first",
			git.Paths(st.Staged, st.Unstaged),
		)
	}
	collisions, err := w.StashCollisions(ctx, entry, untracked)
	if len(collisions) > 0 {
		return aboutFiles(codeUncommitted, "stash apply refused: it would overwrite %s; move them away first", collisions)
	}
	return err
}

// rollBack undoes an apply that failed, and returns the error to report.
func rollBack(ctx context.Context, w *workspace.Workspace, cause error, untracked []string) error {
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	st, err := w.Status(ctx)
	if err == nil {
		err = w.Reset(ctx, "hard", "HEAD")
	}
	if err == nil {
		_, err = w.RemoveUntracked(ctx, untracked)
	}
	switch {
	case err != nil:
		return fmt.Errorf("stash apply failed (%w), and was not rolled back (%w); see git_status", cause, err)
	case len(st.Conflicts()) > 0:
		return aboutFiles(
			codeStashConflict,
			"stash apply failed (rolled back): conflicts in %s; the entry is kept, and git_stash_show has its patch",
			st.Conflicts(),
		)
	}
	return fmt.Errorf("stash apply failed (rolled back): %w", cause)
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
		return nil, sdk.Errorf(
			codeStashNotApplied,
			"stash abort refused: git_stash_apply has not applied entry %d to %s since its last commit; to discard changes, use git_restore",
			entry.Index,
			w.Path,
		)
	}
	result := &stashAbortResult{
		Index:         entry.Index,
		SHA:           entry.SHA,
		EntryKept:     true,
		RevertedPaths: git.Among(applied.Tracked, git.Paths(st.Staged, st.Unstaged)),
	}
	// The files may have been edited, or come to be ignored, since they were applied.
	if result.Saved, err = w.Save(
		ctx,
		st,
		"git_stash_abort",
		w.FilesAt(slices.Concat(applied.Tracked, applied.Untracked))...); err != nil {
		return nil, err
	}
	if len(result.RevertedPaths) > 0 {
		if err := w.Restore(ctx, st.Head, git.Literal(result.RevertedPaths...), true); err != nil {
			return nil, err
		}
	}
	if result.RemovedUntracked, err = w.RemoveUntracked(ctx, applied.Untracked); err != nil {
		return nil, err
	}
	return result, w.Applied().Write(workspace.Applied{})
}
