package tools

import (
	"cmp"
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

var worktreeListTool = sdk.Tool{
	Name:        "git_worktree_list",
	Description: "List the checkouts, and whether they are yours.",
	Effect:      sdk.Read,
	Lean:        true,
	Handler:     reading(worktreeList),
}

var worktreeStateTool = sdk.Tool{
	Name:        "git_worktree_state",
	Description: "Compare a branch (default: current) with its upstream, and count its uncommitted files.",
	Effect:      sdk.Read,
	Handler:     reading(worktreeState),
}

type worktreeListResult struct {
	Worktrees []worktreeEntry `json:"worktrees"`
}

type worktreeEntry struct {
	Path   string  `json:"path"`
	Head   *string `json:"head"`
	Branch *string `json:"branch"`
	ownership
}

func worktreeList(ctx context.Context, w *workspace.Workspace, _ where) (result worktreeListResult, err error) {
	standings, err := w.Standings()
	if err != nil {
		return result, err
	}
	all, err := w.Worktrees(ctx)
	for _, t := range all {
		result.Worktrees = append(
			result.Worktrees,
			worktreeEntry{t.Path, nullable(t.Head), nullable(t.Branch), ownershipOf(standings[claims.Worktree(t.Path)])},
		)
	}
	return result, err
}

type worktreeStateArgs struct {
	Branch string `json:"branch,omitempty"`
	where
}

type worktreeStateResult struct {
	Branch      string  `json:"branch"`
	Tracking    *string `json:"tracking"`
	Ahead       int     `json:"ahead"`
	Behind      int     `json:"behind"`
	Uncommitted int     `json:"uncommitted"`
	Clean       bool    `json:"clean"`
	Sync        bool    `json:"sync"`
	// Path is the checkout that is on the branch.
	Path *string `json:"path"`
}

func worktreeState(ctx context.Context, w *workspace.Workspace, args worktreeStateArgs) (*worktreeStateResult, error) {
	dir := w.Path
	if args.Branch != "" {
		var err error
		if dir, err = w.CheckedOut(ctx, args.Branch); err != nil {
			return nil, err
		}
	}
	st, err := statusAt(ctx, w, dir)
	if err != nil {
		return nil, err
	}
	var branch git.Branch
	name := cmp.Or(args.Branch, st.Branch)
	if unborn := st.Branch != "" && st.Head == ""; name != "" && !unborn {
		if branch, err = w.LocalBranch(ctx, name); err != nil {
			return nil, err
		}
	}
	return &worktreeStateResult{
		Branch: cmp.Or(name, "HEAD"), Tracking: nullable(branch.Tracking()), Ahead: branch.Ahead, Behind: branch.Behind,
		Uncommitted: st.Entries, Clean: st.Clean(), Sync: branch.Behind == 0, Path: nullable(dir),
	}, nil
}

// statusAt returns the status of the checkout at dir. If there is none, or its
// folder is gone, nothing is uncommitted.
func statusAt(ctx context.Context, w *workspace.Workspace, dir string) (*git.Status, error) {
	checkout, ok := roots.FindCheckout(dir)
	if !ok || checkout.Path != dir || checkout.CommonDir != w.CommonDir {
		return &git.Status{}, nil
	}
	return git.Open(w.Session, checkout).Status(ctx)
}
