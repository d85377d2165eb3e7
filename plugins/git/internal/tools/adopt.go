package tools

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

var adoptTool = sdk.Tool{
	Name:        "git_adopt",
	Description: "Take worktrees and branches that no running agent owns, as after a restart.",
	Effect:      sdk.Write,
	Handler:     managing(adopt),
}

var sessionReleaseTool = sdk.Tool{
	Name:        "git_session_release",
	Description: adoptTool.Description,
	Effect:      sdk.Write,
	Lean:        true,
	Listed:      sdk.NotInCodeProfile,
	Handler:     managing(adopt),
}

type adoptArgs struct {
	Name string `json:"name,omitempty" desc:"The one worktree or branch to take; default: all that have no running owner"`
}

type adoptResult struct {
	Worktrees []string `json:"adopted_worktrees"`
	Branches  []string `json:"adopted_branches"`
}

func (r adoptResult) PlainText() string {
	text := listLine("adopted worktrees", r.Worktrees) + listLine("adopted branches", r.Branches)
	return cmp.Or(text, "nothing to adopt: all is yours already, or belongs to a running agent\n")
}

func adopt(ctx context.Context, w *workspace.Workspace, args adoptArgs) (result adoptResult, err error) {
	owners, err := w.Owners()
	if err != nil {
		return result, err
	}
	candidates, err := listCandidates(ctx, w)
	if err != nil {
		return result, err
	}
	if args.Name == "" {
		candidates = abandoned(candidates, owners, w.WorktreesDir())
	} else if candidates, err = named(w, candidates, args.Name); err != nil {
		return result, err
	}
	var items []claims.Item
	for _, c := range candidates {
		for _, item := range c.items() {
			if owners[item] == claims.Mine {
				continue
			}
			items = append(items, item)
			if item == claims.Worktree(c.path) {
				result.Worktrees = append(result.Worktrees, c.path)
			} else {
				result.Branches = append(result.Branches, c.branch)
			}
		}
	}
	return result, w.Claims.Take(ctx, items...)
}

// A candidate is adopted as one: a linked worktree with its branch, or either alone.
type candidate struct{ path, branch string }

func (c candidate) items() (items []claims.Item) {
	if c.path != "" {
		items = append(items, claims.Worktree(c.path))
	}
	if c.branch != "" {
		items = append(items, claims.Branch(c.branch))
	}
	return items
}

// listCandidates leaves out the main checkout and its branch, which all agents share.
func listCandidates(ctx context.Context, w *workspace.Workspace) ([]candidate, error) {
	var candidates []candidate
	checkedOut := map[string]bool{}
	for _, checkout := range w.All() {
		branch := branchInUse(w, checkout)
		checkedOut[branch] = true
		if checkout.Linked() {
			candidates = append(candidates, candidate{checkout.Path, branch})
		}
	}
	branches, err := w.Branches(ctx, false)
	for _, b := range branches {
		if !checkedOut[b.Name] {
			candidates = append(candidates, candidate{branch: b.Name})
		}
	}
	return candidates, err
}

// abandoned keeps what no other live owner has, and an agent made: it is in
// the worktrees folder, or was once claimed. The user's own branches are neither.
func abandoned(candidates []candidate, owners map[claims.Item]claims.Ownership, dir string) []candidate {
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		_, claimed := owners[c.items()[0]]
		foreign := slices.ContainsFunc(c.items(), func(item claims.Item) bool { return owners[item] == claims.Foreign })
		return foreign || !claimed && !roots.Within(dir, c.path)
	})
}

func named(w *workspace.Workspace, candidates []candidate, name string) ([]candidate, error) {
	match := func(c candidate) bool { return c.branch == name }
	if checkout, err := w.FindWorktree(name); err == nil {
		match = func(c candidate) bool { return c.path == checkout.Path }
	} else if sdk.AsError(err).Code != sdk.CodeNotFound {
		return nil, err
	}
	if i := slices.IndexFunc(candidates, match); i >= 0 {
		return candidates[i : i+1], nil
	}
	const message = "there is no worktree or branch %q to adopt (the main checkout and its branch are shared); " +
		"see git_worktree_list and git_branch_list"
	return nil, sdk.Errorf(sdk.CodeNotFound, message, clip.Line(name, 200))
}

const adoptHint = "git_adopt takes up these worktrees, whose agents have stopped"

// adoptable lists the worktrees that stopped agents have left, if the caller has
// none of its own and so may be one of them, restarted.
func adoptable(w *workspace.Workspace) []string {
	all, _ := w.Claims.All() // it is only a hint
	var paths []string
	for _, claim := range all {
		if claim.Item != claims.Worktree(claim.Name) {
			continue
		}
		if claim.Standing == claims.Mine {
			return nil
		}
		if claim.Standing != claims.Free {
			continue
		}
		if _, err := os.Lstat(claim.Name); err == nil {
			paths = append(paths, claim.Name)
		}
	}
	return paths
}

// mentionAdoptable returns a line for session_info, if there are worktrees to adopt.
func mentionAdoptable(s *sdk.Session) []string {
	if s.Root == "" {
		return nil
	}
	w, err := workspace.Read(s, "")
	if err != nil {
		return nil
	}
	if paths := adoptable(w); len(paths) > 0 {
		return []string{withOfferedTools(s, adoptHint) + ": " + firstFew(paths)}
	}
	return nil
}
