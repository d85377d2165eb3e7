package tools

import (
	"context"
	"path/filepath"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var worktreeAddTool = sdk.Tool{
	Name:        "git_worktree_add",
	Description: "Make a worktree of your own, on a new or existing branch.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     managing(worktreeAdd),
}

type worktreeAddArgs struct {
	Name       string `json:"name" desc:"Folder name"`
	Branch     string `json:"branch"`
	BaseBranch string `json:"base_branch,omitempty" desc:"Start of a new branch; default HEAD"`
}

type worktreeAddResult struct {
	Path          string `json:"path"`
	Branch        string `json:"branch"`
	BranchCreated bool   `json:"branch_created"`
	Session       string `json:"session"`
}

func worktreeAdd(ctx context.Context, w *workspace.Workspace, args worktreeAddArgs) (*worktreeAddResult, error) {
	path, err := w.NewWorktreePath(args.Name)
	if err != nil {
		return nil, err
	}
	start, err := args.start(ctx, w)
	if err != nil {
		return nil, err
	}
	hidden := filepath.Dir(path)
	if hidden == w.Session.Root {
		hidden = path
	}
	if err := w.Exclude(hidden); err != nil {
		return nil, err
	}
	create := func() error { return w.AddWorktree(ctx, path, args.Branch, start) }
	if err := w.Create(ctx, create, claims.Worktree(path), claims.Branch(args.Branch)); err != nil {
		return nil, err
	}
	return &worktreeAddResult{Path: path, Branch: args.Branch, BranchCreated: start != "", Session: w.Session.ID}, nil
}

// start returns where the branch must be made, or "" if it exists and is free to use.
func (args worktreeAddArgs) start(ctx context.Context, w *workspace.Workspace) (string, error) {
	tip, err := w.Tip(ctx, args.Branch)
	if err == nil {
		err = w.RefuseForeign(claims.Branch(args.Branch))
	}
	switch {
	case err != nil:
		return "", err
	case tip != "" && args.BaseBranch != "":
		return "", sdk.Errorf(
			sdk.CodeAlreadyExists,
			"branch %s already exists; leave out base_branch to work on it as it is, or choose another name",
			args.Branch,
		)
	case tip != "":
		return "", refuseCheckedOut(ctx, w, args.Branch)
	case args.BaseBranch != "":
		return w.ResolveBranch(ctx, args.BaseBranch)
	}
	if twin, err := w.RemoteTwin(ctx, args.Branch); err != nil || twin != "" {
		return twin, err
	}
	return w.Resolve(ctx, "HEAD")
}
