package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var branchListTool = sdk.Tool{
	Name:        "git_branch_list",
	Description: "List branches, and whose they are.",
	Effect:      sdk.Read,
	Listed:      sdk.NotBesideAShell,
	Lean:        true,
	Handler:     reading(branchList),
}

type branchListArgs struct {
	Remote bool   `json:"remote,omitempty" desc:"Whether to list the remotes' branches too"`
	Filter string `json:"filter,omitempty" desc:"Only branches whose names have this text, or match this glob"`
	Offset int    `json:"offset,omitempty" min:"0" desc:"How many branches to skip, from the last reply's note"`
	Limit  int    `json:"limit" default:"100" min:"1" desc:"The most branches to list"`
	where
}

type branchListResult struct {
	Current  *string       `json:"current"`
	Branches []branchEntry `json:"branches"`
	// Total counts all that pass the filter. NextOffset is set if more follow this page.
	Total      int `json:"total"`
	NextOffset int `json:"next_offset,omitempty"`
}

// PlainText is shaped like git branch.
func (r *branchListResult) PlainText() string {
	var text strings.Builder
	for _, b := range r.Branches {
		text.WriteString(b.line())
	}
	if r.NextOffset > 0 {
		fmt.Fprintf(&text, "[%d in all; go on with offset %d]\n", r.Total, r.NextOffset)
	}
	return cmp.Or(text.String(), fmt.Sprintf("no branch here; %d match\n", r.Total))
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

func ownershipOf(s claims.Ownership) ownership {
	return ownership{Owned: s == claims.Mine, OwnedByOther: s == claims.Foreign}
}

func (b branchEntry) line() string {
	line := "  " + b.Name
	if b.Current {
		line = "* " + b.Name
	}
	if counts := aheadAndBehind(b.Ahead, b.Behind); counts != "" {
		line += " [" + *b.Tracking + ": " + counts + "]"
	}
	switch {
	case b.Owned:
		line += " (yours)"
	case b.OwnedByOther:
		line += " (another agent's)"
	}
	return line + "\n"
}

func branchList(ctx context.Context, w *workspace.Workspace, args branchListArgs) (*branchListResult, error) {
	owners, err := w.Owners()
	if err != nil {
		return nil, err
	}
	matches, err := nameFilter(args.Filter)
	if err != nil {
		return nil, err
	}
	branches, err := w.Branches(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	branches = slices.DeleteFunc(branches, func(b git.Branch) bool { return !matches(b.Name) })
	current := w.Branch()
	result := &branchListResult{Current: nullable(current), Total: len(branches)}
	// A page ends before the output limit would cut it, so that next_offset is true.
	room := w.Session.MaxOutput - 200 - len(current)
	for i := args.Offset; i < len(branches); i++ {
		b := branches[i]
		entry := branchEntry{
			Name: b.Name, SHA: b.SHA, Summary: b.Summary, Remote: b.Remote(),
			Tracking: nullable(b.Tracking()), Ahead: b.Ahead, Behind: b.Behind,
		}
		if !b.Remote() {
			entry.Current, entry.ownership = b.Name == current, ownershipOf(owners[claims.Branch(b.Name)])
		}
		encoded, _ := sdk.Marshal(entry)
		room -= len(encoded) + 1
		if listed := len(result.Branches); listed > 0 && (room < 0 || listed == args.Limit) {
			result.NextOffset = i
			break
		}
		result.Branches = append(result.Branches, entry)
	}
	return result, nil
}

// nameFilter matches as git branch --list does if the filter has a wildcard, and otherwise any part of a name.
func nameFilter(filter string) (func(name string) bool, error) {
	if !strings.ContainsAny(filter, "*?[") {
		return func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(filter)) }, nil
	}
	// A star crosses slashes, so they are swapped for a character that no name has.
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", ":") }
	if _, err := path.Match(flatten(filter), ""); err != nil {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "filter is not a valid glob; use one like fix/*")
	}
	return func(name string) bool {
		matched, _ := path.Match(flatten(filter), flatten(name))
		return matched
	}, nil
}
