package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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
	Listed:      sdk.NotInCodeProfile,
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
	// Landing is the state or the error code of the caller's landing in the background.
	Landing string `json:"landing,omitempty"`
}

// PlainText returns a line for each checkout, as git worktree list does.
func (r worktreeListResult) PlainText() string {
	var text strings.Builder
	for _, t := range r.Worktrees {
		head := git.Short(*cmp.Or(t.Head, new("0000000")))
		fmt.Fprintf(&text, "%s %s [%s]", t.Path, head, branchLabel(t.Branch))
		switch {
		case t.Owned:
			text.WriteString(" yours")
		case t.OwnedByOther:
			text.WriteString(" another agent's")
		}
		if t.Landing != "" {
			text.WriteString(", git_land: " + t.Landing)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func worktreeList(ctx context.Context, w *workspace.Workspace, _ where) (result worktreeListResult, err error) {
	owners, err := w.Owners()
	if err != nil {
		return result, err
	}
	all, err := w.Worktrees(ctx)
	for _, t := range all {
		result.Worktrees = append(result.Worktrees, worktreeEntry{
			Path: t.Path, Head: nullable(t.Head), Branch: nullable(t.Branch),
			ownership: ownershipOf(owners[claims.Worktree(t.Path)]),
			Landing:   backgroundLandings.describe(w.Session, t.Path),
		})
	}
	return result, err
}

type worktreeStateArgs struct {
	Branch string `json:"branch,omitempty" desc:"The local branch to describe; default: the current one"`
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
