package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var branchStatusTool = sdk.Tool{
	Name:        "git_branch_status",
	Description: "Count the commits by which branch is ahead of and behind base.",
	Effect:      sdk.Read,
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(branchStatus),
}

type branchStatusArgs struct {
	Branch string `json:"branch" desc:"The branch or revision to measure"`
	Base   string `json:"base" desc:"The branch or revision to measure against, such as main"`
	where
}

type branchStatusResult struct {
	Branch         string  `json:"branch"`
	Base           string  `json:"base"`
	Ahead          int     `json:"ahead"`
	Behind         int     `json:"behind"`
	UpToDate       bool    `json:"up_to_date"`
	CommonAncestor *string `json:"common_ancestor"`
}

func branchStatus(ctx context.Context, w *workspace.Workspace, args branchStatusArgs) (*branchStatusResult, error) {
	tip, err := w.ResolveBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	base, err := w.ResolveBranch(ctx, args.Base)
	if err != nil {
		return nil, err
	}
	ahead, behind, err := w.Divergence(ctx, tip, base)
	if err != nil {
		return nil, err
	}
	ancestor, err := w.MergeBase(ctx, tip, base)
	return &branchStatusResult{
		Branch:         args.Branch,
		Base:           args.Base,
		Ahead:          ahead,
		Behind:         behind,
		UpToDate:       tip == base,
		CommonAncestor: nullable(ancestor),
	}, err
}
