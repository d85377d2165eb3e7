package tools

import (
	"context"
	"slices"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

var sessionReleaseTool = sdk.Tool{
	Name:        "git_session_release",
	Description: "Adopt the worktrees and branches that no running agent owns, such as yours after a restart.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     managing(sessionRelease),
}

type sessionReleaseArgs struct {
	Name string `json:"name,omitempty" desc:"One worktree or branch; default all"`
}

type sessionReleaseResult struct {
	Worktrees []string `json:"adopted_worktrees"`
	Branches  []string `json:"adopted_branches"`
}

func sessionRelease(
	ctx context.Context,
	w *workspace.Workspace,
	args sessionReleaseArgs,
) (result sessionReleaseResult, err error) {
	standings, err := w.Standings()
	if err != nil {
		return result, err
	}
	holdings, err := listHoldings(ctx, w)
	if err != nil {
		return result, err
	}
	if args.Name == "" {
		holdings = abandoned(holdings, standings, w.WorktreesDir())
	} else if holdings, err = named(w, holdings, args.Name); err != nil {
		return result, err
	}
	var items []claims.Item
	for _, h := range holdings {
		for _, item := range h.items() {
			if standings[item] == claims.Mine {
				continue
			}
			if items = append(items, item); item == claims.Worktree(h.path) {
				result.Worktrees = append(result.Worktrees, h.path)
			} else {
				result.Branches = append(result.Branches, h.branch)
			}
		}
	}
	return result, w.Claims.Take(ctx, items...)
}

// A holding changes hands as one: a linked worktree with its branch, or either alone.
type holding struct{ path, branch string }

func (h holding) items() (items []claims.Item) {
	if h.path != "" {
		items = append(items, claims.Worktree(h.path))
	}
	if h.branch != "" {
		items = append(items, claims.Branch(h.branch))
	}
	return items
}

// listHoldings leaves out the main checkout and its branch, which all agents share.
func listHoldings(ctx context.Context, w *workspace.Workspace) ([]holding, error) {
	worktrees, err := w.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	var holdings []holding
	checkedOut := map[string]bool{}
	for _, t := range worktrees {
		if checkedOut[t.Branch] = true; t.Linked {
			holdings = append(holdings, holding{t.Path, t.Branch})
		}
	}
	branches, err := w.Branches(ctx, false)
	for _, b := range branches {
		if !checkedOut[b.Name] {
			holdings = append(holdings, holding{branch: b.Name})
		}
	}
	return holdings, err
}

// abandoned keeps what no other live owner has, and an agent made: it is in
// the worktrees folder, or was once claimed. The user's own branches are neither.
func abandoned(holdings []holding, standings map[claims.Item]claims.Standing, dir string) []holding {
	return slices.DeleteFunc(holdings, func(h holding) bool {
		_, claimed := standings[h.items()[0]]
		foreign := slices.ContainsFunc(h.items(), func(item claims.Item) bool { return standings[item] == claims.Foreign })
		return foreign || !claimed && !roots.Within(dir, h.path)
	})
}

func named(w *workspace.Workspace, holdings []holding, name string) ([]holding, error) {
	match := func(h holding) bool { return h.branch == name }
	if checkout, err := w.FindWorktree(name); err == nil {
		match = func(h holding) bool { return h.path == checkout.Path }
	} else if sdk.AsError(err).Code != sdk.CodeNotFound {
		return nil, err
	}
	if i := slices.IndexFunc(holdings, match); i >= 0 {
		return holdings[i : i+1], nil
	}
	return nil, sdk.Errorf(
		sdk.CodeNotFound,
		"there is no worktree or branch %q to adopt (the main checkout and its branch are shared); see git_worktree_list and git_branch_list",
		clip.Line(name, 200),
	)
}
