package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var worktreesCommand = sdk.Command{
	Name:    "worktrees",
	Summary: "Show each worktree's agent, changes and overlaps",
	Run:     runWorktrees,
}

const worktreesUsage = `Usage: lds worktrees [--json]

Show each checkout of this repository: its owner, whether that agent is running,
its branch, its changes, and the files that other checkouts have changed too.
`

type worktreesReport struct {
	Worktrees []*checkoutEntry `json:"worktrees"`
	// Queue begins with the landing that is being checked.
	Queue []queue.Place `json:"queue"`
}

type checkoutEntry struct {
	Path   string  `json:"path"`
	Main   bool    `json:"main"`
	Branch *string `json:"branch"`
	// Target is the branch that its work lands on.
	Target string `json:"target"`
	// Owner is null for the main checkout, and for a worktree that no agent has claimed.
	Owner   *string `json:"owner"`
	Running bool    `json:"running"`
	// Committed are the files changed by commits that the main checkout's branch lacks.
	Committed   []string       `json:"committed"`
	Uncommitted []string       `json:"uncommitted"`
	Overlaps    []overlapEntry `json:"overlaps"`
	// Added and Removed count the lines of all its changes, committed or not.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Problems say what could not be read.
	Problems []string `json:"problems,omitempty"`

	changes *overlap.Changes
}

func runWorktrees(ctx context.Context, in *sdk.Invocation) error {
	c, err := startReport(in, subcommand.New(in, "lds worktrees"), worktreesUsage, 0)
	if err != nil {
		return err
	}
	found, err := surveyWorktrees(ctx, c.Workspace)
	if err != nil {
		return err
	}
	return c.print(found)
}

func surveyWorktrees(ctx context.Context, w *workspace.Workspace) (*worktreesReport, error) {
	survey, err := overlap.New(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	found := &worktreesReport{Queue: queue.Open(w.Session.StateDir, w.CommonDir).Waiting()}
	for _, checkout := range w.Checkouts() {
		entry := &checkoutEntry{
			Path: checkout.Path, Main: !checkout.Linked(), Branch: nullable(checkout.Branch()), Target: w.MainBranch(),
		}
		if err := entry.findOwner(w); err != nil {
			return nil, err
		}
		if entry.changes, err = changesAt(ctx, w, survey, checkout); err != nil {
			entry.changes, entry.Problems = nil, []string{err.Error()}
		} else {
			entry.Committed, entry.Uncommitted = entry.changes.Committed, entry.changes.Uncommitted
			entry.countLines(ctx, survey)
		}
		for _, earlier := range found.Worktrees {
			entry.compareWith(ctx, survey, earlier)
		}
		found.Worktrees = append(found.Worktrees, entry)
	}
	return found, ctx.Err()
}

// findOwner prefers an agent that is running, where several share the worktree.
func (e *checkoutEntry) findOwner(w *workspace.Workspace) error {
	owners, err := w.Claims.Owners(claims.Worktree(e.Path))
	if len(owners) > 0 {
		running := slices.IndexFunc(owners, func(owner string) bool { return claims.Live(w.Session.StateDir, owner) })
		e.Owner, e.Running = &owners[max(running, 0)], running >= 0
	}
	return err
}

// compareWith adds the overlap of two checkouts, if any, to both.
func (e *checkoutEntry) compareWith(ctx context.Context, survey *overlap.Survey, other *checkoutEntry) {
	if e.changes == nil || other.changes == nil {
		return
	}
	found, err := survey.Compare(ctx, other.changes, e.changes)
	if err != nil {
		e.Problems = append(e.Problems, fmt.Sprintf("could not be compared with %s: %v", other.Path, err))
	} else if len(found.Files) > 0 {
		e.Overlaps = append(e.Overlaps, overlapEntry{Path: other.Path, Branch: other.Branch, Overlap: found})
		other.Overlaps = append(other.Overlaps, overlapEntry{Path: e.Path, Branch: e.Branch, Overlap: found})
	}
}

func (e *checkoutEntry) countLines(ctx context.Context, survey *overlap.Survey) {
	files, err := survey.Diff(ctx, e.changes, false)
	if err != nil {
		e.Problems = append(e.Problems, fmt.Sprintf("its lines could not be counted: %v", err))
	}
	e.Added, e.Removed = totalLines(files)
}

// writeText writes a paragraph for each checkout.
func (r *worktreesReport) writeText(text *terminalText) {
	files := func(label string, paths []string) {
		if len(paths) > 0 {
			text.linef("  %s: %s", label, listing.FirstFew(paths, 5))
		}
	}
	for i, e := range r.Worktrees {
		if i > 0 {
			text.linef("")
		}
		text.linef("%s [%s] +%d -%d", e.Path, branchLabel(e.Branch), e.Added, e.Removed)
		text.linef("  owner: %s", e.ownerLabel())
		files("committed", e.Committed)
		files("uncommitted", e.Uncommitted)
		for _, o := range e.Overlaps {
			files("conflicts with "+branchLabel(o.Branch), o.Conflicts)
			files("overlaps with "+branchLabel(o.Branch), git.Without(o.Files, o.Conflicts))
		}
		for _, problem := range e.Problems {
			text.linef("  problem: %s", problem)
		}
	}
}

func (e *checkoutEntry) ownerLabel() string {
	switch {
	case e.Main:
		return "none, since all share the main checkout"
	case e.Owner == nil:
		return "none"
	case e.Running:
		return *e.Owner + ", running"
	}
	return *e.Owner + ", stopped"
}
