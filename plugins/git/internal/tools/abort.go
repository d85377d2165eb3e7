package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var abortTool = sdk.Tool{
	Name:        "git_abort",
	Description: "Undo your unfinished merge, rebase, pick or revert.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(abort),
}

var mergeAbortTool = sdk.Tool{
	Name:        "git_merge_abort",
	Description: "Undo a merge whose conflicts were kept.",
	Effect:      sdk.Write,
	Lean:        true,
	Listed:      sdk.NotInCodeProfile,
	Handler:     writing(mergeAbort),
}

type abortResult struct {
	Aborted   bool          `json:"aborted"`
	Operation git.Operation `json:"operation"`
	HeadSHA   string        `json:"head_sha"`
	Saved     *git.Saved    `json:"saved"`
}

func (r *abortResult) PlainText() string {
	return fmt.Sprintf("%s aborted; HEAD is at %s\n", r.Operation, git.Short(r.HeadSHA)) + savedLine(r.Saved)
}

func mergeAbort(ctx context.Context, w *workspace.Workspace, args where) (*abortResult, error) {
	if w.InProgress(ctx).Operation != git.Merge {
		const message = "no merge is in progress in %s; if it is in a worktree, pass that as working_dir"
		return nil, sdk.Errorf(codeNoMerge, message, w.Path)
	}
	return abort(ctx, w, args)
}

// abort puts back the operation's files alone. git's own --abort would also
// reset whatever else has been staged or edited since.
func abort(ctx context.Context, w *workspace.Workspace, _ where) (*abortResult, error) {
	open, err := ownOperation(ctx, w)
	if err != nil {
		return nil, err
	}
	start := open.Start
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := w.ChangedPaths(ctx, git.Between(start.Head, st.Head))
	if err != nil {
		return nil, err
	}
	paths := git.Union(start.Paths(), st.Conflicts(), committed)
	result := &abortResult{Aborted: true, Operation: open.Operation, HeadSHA: start.Head}
	change := workspace.Change{Tool: "git_abort", Before: st, Paths: git.Union(paths, w.FilesAt(paths))}
	result.Saved, err = w.SaveDiscarded(ctx, change)
	if result.Saved == nil && err == nil && st.Head != start.Head {
		result.Saved, err = w.SaveCommit(ctx, st.Head) // the steps that were done
	}
	if err != nil {
		return nil, err
	}
	err = w.Apply(ctx, change, func(*git.Repo) error { return w.CheckOutPaths(ctx, start.Head, paths) })
	if err != nil {
		return nil, err
	}
	if st.Head != start.Head || st.Branch != start.Branch {
		if err := w.SetHead(ctx, start.Branch, start.Head, "lds: git_abort"); err != nil {
			return nil, err
		}
	}
	return result, w.Forget(ctx, open.Operation)
}

// ownOperation returns the operation that the caller has open in a checkout that it opened for writing.
func ownOperation(ctx context.Context, w *workspace.Workspace) (workspace.InProgress, error) {
	open := w.InProgress(ctx)
	if open.Operation == "" {
		const message = "no merge, rebase, cherry-pick or revert is in progress in %s; " +
			"if it is in a worktree, pass that as working_dir"
		return open, sdk.Errorf(codeNoOperation, message, w.Path)
	}
	if !open.Mine() {
		return open, open.Refusal()
	}
	return open, nil
}
