package tools

import (
	"cmp"
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var switchTool = sdk.Tool{
	Name:        "git_switch",
	Description: "Check out a branch, keeping uncommitted changes. Other agents share the root: prefer a worktree.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     writingShared(switchBranch),
}

type switchArgs struct {
	Branch string `json:"branch"`
	Create bool   `json:"create,omitempty" desc:"Make it, at HEAD"`
	where
}

type switchResult struct {
	Branch   string  `json:"branch"`
	Previous *string `json:"previous_branch"`
	Created  bool    `json:"created"`
	HeadSHA  *string `json:"head_sha"`
	// Saved keeps the commits of a detached HEAD that no branch has.
	Saved *git.Saved `json:"saved,omitempty"`
}

func switchBranch(ctx context.Context, w *workspace.Workspace, args switchArgs) (*switchResult, error) {
	tip, err := w.Tip(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(w.RefuseForeign(claims.Branch(args.Branch)), w.InProgress(ctx).Refusal()); err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	result := &switchResult{Branch: args.Branch, Previous: nullable(st.Branch), Created: tip == ""}
	switch {
	case args.Create && tip != "":
		err = sdk.Errorf(sdk.CodeAlreadyExists, "branch %s already exists; switch to it without create", args.Branch)
	case args.Create:
		err = w.Create(ctx, func() error { return w.SwitchToNew(ctx, args.Branch) }, claims.Branch(args.Branch))
	case args.Branch == st.Branch:
		result.Created = false
	default:
		result.Saved, err = switchToExisting(ctx, w, st, args.Branch, tip != "")
	}
	if err != nil {
		return nil, err
	}
	head, err := w.Head(ctx)
	result.HeadSHA = nullable(head)
	return result, err
}

func switchToExisting(
	ctx context.Context,
	w *workspace.Workspace,
	st *git.Status,
	branch string,
	local bool,
) (saved *git.Saved, err error) {
	if !local {
		if twin, err := w.RemoteTwin(ctx, branch); err != nil {
			return nil, err
		} else if twin == "" {
			return nil, sdk.Errorf(
				sdk.CodeNotFound,
				"there is no branch %q; pass create to make it, or see git_branch_list",
				branch,
			)
		}
	}
	if err := refuseCheckedOut(ctx, w, branch); err != nil {
		return nil, err
	}
	stranded, err := w.Stranded(ctx, st)
	if stranded && err == nil {
		saved, err = w.Save(ctx, st, "git_switch")
	}
	if err != nil {
		return nil, err
	}
	return saved, w.Switch(ctx, branch)
}
