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
	Name  string `json:"name" min:"1"`
	Force bool   `json:"force,omitempty" desc:"Save uncommitted changes under refs/lds/, and go on"`
}

type worktreeRemoveResult struct {
	Path  string     `json:"path"`
	Saved *git.Saved `json:"saved"`
}

func worktreeRemove(
	ctx context.Context,
	w *workspace.Workspace,
	args worktreeRemoveArgs,
) (*worktreeRemoveResult, error) {
	checkout, err := w.FindWorktree(args.Name)
	if err != nil {
		return nil, err
	}
	item := claims.Worktree(checkout.Path)
	if err := w.CheckRemovable(item); err != nil {
		return nil, err
	}
	doomed, err := w.Enter(ctx, checkout)
	if err != nil {
		return nil, err
	}
	result := &worktreeRemoveResult{Path: checkout.Path}
	if doomed.Exists(".git") {
		if result.Saved, err = rescue(ctx, doomed, args.Force); err != nil {
			return nil, err
		}
	}
	if err := w.RemoveWorktree(ctx, checkout.Path, result.Saved != nil); err != nil {
		return nil, err
	}
	return result, w.Claims.Drop(ctx, item)
}

// rescue saves what would be lost with a worktree, and refuses if it cannot or may not.
func rescue(ctx context.Context, doomed *git.Repo, force bool) (*git.Saved, error) {
	st, err := doomed.Status(ctx)
	if err != nil {
		return nil, err
	}
	nested := st.Nested
	for _, other := range doomed.All() {
		if other.Path != doomed.Path && roots.Within(doomed.Path, other.Path) {
			nested = append(nested, other.Path)
		}
	}
	submodules, err := doomed.Submodules(ctx)
	if err != nil {
		return nil, err
	}
	if nested = append(nested, submodules...); len(nested) > 0 {
		return nil, aboutFiles(
			workspace.CodeInUse,
			"the worktree holds other checkouts (%s), whose work cannot be saved; remove or move them first",
			nested,
		)
	}
	if !st.Clean() && !force {
		return nil, aboutFiles(
			codeUncommitted,
			"the worktree has uncommitted changes (%s); commit them, or pass force to save them under refs/lds/ and remove it",
			append(git.Paths(st.Staged, st.Unstaged), st.Untracked...),
		)
	}
	if stranded, err := doomed.Stranded(ctx, st); err != nil || st.Clean() && !stranded {
		return nil, err
	}
	return doomed.Save(ctx, st, "git_worktree_remove")
}
