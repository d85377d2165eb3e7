package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var branchListTool = sdk.Tool{
	Name:        "git_branch_list",
	Description: "List branches, with their upstream and whether they are yours.",
	Effect:      sdk.Read,
	Lean:        true,
	Handler:     reading(branchList),
}

var branchStatusTool = sdk.Tool{
	Name:        "git_branch_status",
	Description: "Count the commits by which branch is ahead of and behind base.",
	Effect:      sdk.Read,
	Handler:     reading(branchStatus),
}

var branchDeleteTool = sdk.Tool{
	Name:        "git_branch_delete",
	Description: "Delete a merged branch of yours.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     managing(branchDelete),
}

type branchListArgs struct {
	Remote bool `json:"remote,omitempty" desc:"Include remote branches"`
	where
}

type branchListResult struct {
	Current  *string       `json:"current"`
	Branches []branchEntry `json:"branches"`
}

type branchEntry struct {
	Name     string  `json:"name"`
	SHA      string  `json:"sha"`
	Summary  string  `json:"summary"`
	Current  bool    `json:"current"`
	Remote   bool    `json:"remote,omitempty"`
	Tracking *string `json:"tracking"`
	Ahead    int     `json:"ahead,omitempty"`
	Behind   int     `json:"behind,omitempty"`
	ownership
}

// ownership says whose a worktree or branch is.
type ownership struct {
	Owned        bool `json:"owned"`
	OwnedByOther bool `json:"owned_by_other,omitempty"`
}

func ownershipOf(s claims.Standing) ownership {
	return ownership{Owned: s == claims.Mine, OwnedByOther: s == claims.Foreign}
}

func branchList(ctx context.Context, w *workspace.Workspace, args branchListArgs) (*branchListResult, error) {
	current, err := w.CurrentBranch(ctx)
	if err != nil {
		return nil, err
	}
	standings, err := w.Standings()
	if err != nil {
		return nil, err
	}
	branches, err := w.Branches(ctx, args.Remote)
	result := &branchListResult{Current: nullable(current)}
	for _, b := range branches {
		entry := branchEntry{
			Name:     b.Name,
			SHA:      b.SHA,
			Summary:  b.Summary,
			Remote:   b.Remote(),
			Tracking: nullable(b.Tracking()),
			Ahead:    b.Ahead,
			Behind:   b.Behind,
		}
		if !b.Remote() {
			entry.Current, entry.ownership = b.Name == current, ownershipOf(standings[claims.Branch(b.Name)])
		}
		result.Branches = append(result.Branches, entry)
	}
	return result, err
}

type branchStatusArgs struct {
	Branch string `json:"branch"`
	Base   string `json:"base"`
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

type branchDeleteArgs struct {
	Branch string `json:"branch"`
}

type branchDeleteResult struct {
	Branch string `json:"branch"`
	SHA    string `json:"sha"`
}

func branchDelete(ctx context.Context, w *workspace.Workspace, args branchDeleteArgs) (*branchDeleteResult, error) {
	branch, err := w.LocalBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	item := claims.Branch(branch.Name)
	if err := w.CheckRemovable(item); err != nil {
		return nil, err
	}
	if err := refuseCheckedOut(ctx, w, branch.Name); err != nil {
		return nil, err
	}
	if merged, err := w.Merged(ctx, branch); err != nil {
		return nil, err
	} else if !merged {
		return nil, sdk.Errorf(
			codeNotMerged,
			"%s is not fully merged: it has commits that no other branch has; merge it with git_merge first",
			branch.Name,
		)
	}
	if err := w.DeleteBranch(ctx, branch.Name); err != nil {
		return nil, err
	}
	return &branchDeleteResult{Branch: branch.Name, SHA: branch.SHA}, w.Claims.Drop(ctx, item)
}

func refuseCheckedOut(ctx context.Context, w *workspace.Workspace, branch string) error {
	dir, err := w.CheckedOut(ctx, branch)
	if dir != "" {
		return sdk.Errorf(
			workspace.CodeInUse,
			"%s is checked out in %s; work there, or free it with git_worktree_remove or git_switch",
			branch,
			dir,
		)
	}
	return err
}
