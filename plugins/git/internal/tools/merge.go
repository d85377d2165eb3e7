package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var mergeTool = sdk.Tool{
	Name:        "git_merge",
	Description: "Merge branch into into_branch, in the checkout that has into_branch.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     reading(merge), // which checkout to write is not known yet
}

var mergeAbortTool = sdk.Tool{
	Name:        "git_merge_abort",
	Description: "Undo a merge whose conflicts were kept.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     writing(mergeAbort),
}

type mergeArgs struct {
	Branch     string `json:"branch"`
	IntoBranch string `json:"into_branch"`
	FFOnly     bool   `json:"ff_only,omitempty"`
	OnConflict string `json:"on_conflict" default:"abort" enum:"abort,keep" desc:"keep leaves markers to resolve, then git_commit"`
	where
}

type mergeResult struct {
	Branch     string `json:"branch"`
	IntoBranch string `json:"into_branch"`
	SHA        string `json:"sha"`
	ShortSHA   string `json:"short_sha"`
	WorkingDir string `json:"working_dir"`
	Raw        string `json:"raw"`
}

func merge(ctx context.Context, from *workspace.Workspace, args mergeArgs) (*mergeResult, error) {
	source, err := from.ResolveBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	w, err := openTarget(ctx, from, args.IntoBranch)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkMergeable(ctx, w, st, source, args); err != nil {
		return nil, err
	}
	if err := w.BeginMerge(st, source); err != nil {
		return nil, err
	}
	raw, err := w.Merge(ctx, source, fmt.Sprintf("Merge branch '%s' into %s", args.Branch, args.IntoBranch), args.FFOnly)
	if err != nil {
		return nil, failedMerge(ctx, w, err, args.OnConflict == "keep")
	}
	sha, err := w.Head(ctx)
	return &mergeResult{
		Branch:     args.Branch,
		IntoBranch: args.IntoBranch,
		SHA:        sha,
		ShortSHA:   git.Short(sha),
		WorkingDir: w.Path,
		Raw:        raw,
	}, err
}

// openTarget opens for change the checkout that is on branch.
func openTarget(ctx context.Context, from *workspace.Workspace, branch string) (*workspace.Workspace, error) {
	if _, err := from.LocalBranch(ctx, branch); err != nil {
		return nil, err
	}
	if err := from.RefuseForeign(claims.Branch(branch)); err != nil {
		return nil, err
	}
	dir, err := from.CheckedOut(ctx, branch)
	if err != nil {
		return nil, err
	}
	nowhere := sdk.Errorf(
		codeNotCheckedOut,
		"%s is not checked out, and git_merge switches no checkout; give it a worktree with git_worktree_add, then merge again",
		branch,
	)
	if dir == "" {
		return nil, nowhere
	}
	w, err := workspace.Write(ctx, from.Session, dir)
	if err != nil {
		return nil, err
	}
	// The checkout may have been switched during the wait for its lock.
	if current, err := w.CurrentBranch(ctx); current != branch {
		w.Close()
		return nil, cmp.Or(err, error(nowhere))
	}
	return w, nil
}

func checkMergeable(ctx context.Context, w *workspace.Workspace, st *git.Status, source string, args mergeArgs) error {
	if err := refuseMerging(w); err != nil {
		return err
	}
	base, err := w.MergeBase(ctx, st.Head, source)
	switch {
	case err != nil || base == "" || base == source:
		return err // git itself explains unrelated histories, and a merge with nothing to do
	case args.FFOnly && base != st.Head:
		return sdk.Errorf(
			codeNotFastForward,
			"%s has commits that %s lacks; merge without ff_only, or first merge the other way",
			args.IntoBranch,
			args.Branch,
		)
	}
	// git would overwrite ignored files in silence, and an abort would reset staged ones.
	risked, err := w.Overwritten(ctx, base, source)
	if err != nil {
		return err
	}
	incoming, err := w.ChangedPaths(ctx, git.Between(base, source))
	if err != nil {
		return err
	}
	if risked = append(risked, git.Among(git.Paths(st.Staged, st.Unstaged), incoming)...); !args.FFOnly {
		risked = append(risked, git.Without(git.Paths(st.Staged), risked)...)
	}
	if len(risked) > 0 {
		return aboutFiles(
			codeUncommitted,
			"merge refused: uncommitted files are in its way (%s); commit, stash or move them first",
			risked,
		)
	}
	return nil
}

// failedMerge undoes what a failed merge left, unless it left conflicts that
// the agent wants to keep, and returns the error to report.
func failedMerge(ctx context.Context, w *workspace.Workspace, cause error, keep bool) error {
	if !w.Merging() {
		return cause
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	st, err := w.Status(ctx)
	if err != nil {
		return errors.Join(cause, err)
	}
	details := struct {
		Files      []string `json:"files"`
		WorkingDir string   `json:"working_dir"`
		Aborted    bool     `json:"aborted"`
	}{Files: st.Conflicts(), WorkingDir: w.Path}
	if keep && len(details.Files) > 0 {
		return aboutFiles(
			codeConflict,
			"the merge is in progress, with conflicts in %s; edit out the markers and call git_commit, or call git_merge_abort, with the working_dir in details",
			details.Files,
		).WithDetails(details)
	}
	if err := w.AbortMerge(ctx); err != nil {
		return fmt.Errorf("merge failed (%w), and is still in progress (%w); call git_merge_abort", cause, err)
	}
	if details.Aborted = true; len(details.Files) == 0 {
		return fmt.Errorf("merge failed (aborted): %w", cause)
	}
	return aboutFiles(
		codeConflict,
		`merge failed (aborted): conflicts in %s; to resolve them, merge again with on_conflict "keep"`,
		details.Files,
	).WithDetails(details)
}

type mergeAbortResult struct {
	Aborted bool       `json:"aborted"`
	HeadSHA string     `json:"head_sha"`
	Saved   *git.Saved `json:"saved"`
}

func mergeAbort(ctx context.Context, w *workspace.Workspace, _ where) (*mergeAbortResult, error) {
	if !w.Merging() {
		return nil, sdk.Errorf(
			codeNoMerge,
			"no merge is in progress in %s; if it is in a worktree, pass that as working_dir",
			w.Path,
		)
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := w.Save(ctx, st, "git_merge_abort")
	if err != nil {
		return nil, err
	}
	// git refuses to abort over an edit to a file that had merged cleanly. It is
	// saved now, so it is staged to go with the rest of the merge.
	merged := git.Paths(st.Staged)
	edited := slices.DeleteFunc(slices.Clone(st.Unstaged), func(c git.Change) bool {
		_, found := slices.BinarySearch(merged, c.Path)
		return !found
	})
	if err := w.Stage(ctx, &git.Status{Unstaged: edited}, nil); err != nil {
		return nil, err
	}
	return &mergeAbortResult{Aborted: true, HeadSHA: st.Head, Saved: saved}, w.AbortMerge(ctx)
}
