package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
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

// A checkoutEntry is a checkout while its report is being made.
type checkoutEntry struct {
	reports.Checkout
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
	return printReport(c, found, writeWorktrees)
}

func surveyWorktrees(ctx context.Context, w *workspace.Workspace) (found reports.Worktrees, _ error) {
	survey, err := overlap.New(ctx, w.Repo)
	if err != nil {
		return found, err
	}
	defer survey.Close()
	survey.Remember(filepath.Join(w.Session.CacheDir, "git", "worktrees", store.Key(w.CommonDir)+".json"))
	for _, place := range queue.Open(w.Session.StateDir, w.CommonDir).Waiting() {
		found.Queue = append(found.Queue, reports.Queued{
			Owner: place.Owner, Worktree: place.Worktree, Branch: place.Branch, Into: place.Into, Since: place.Since,
		})
	}
	var entries []*checkoutEntry
	for _, checkout := range w.Checkouts() {
		entry := &checkoutEntry{Checkout: reports.Checkout{Place: reportedPlace(w, checkout)}}
		if err := entry.findOwner(w); err != nil {
			return found, err
		}
		if entry.changes, err = changesAt(ctx, w, survey, checkout); err != nil {
			entry.changes, entry.Problems = nil, []string{err.Error()}
		} else {
			entry.Committed, entry.Uncommitted = entry.changes.Committed, entry.changes.Uncommitted
			entry.countLines(ctx, survey)
		}
		for _, earlier := range entries {
			entry.compareWith(ctx, survey, earlier)
		}
		entries = append(entries, entry)
	}
	for _, entry := range entries {
		found.Worktrees = append(found.Worktrees, entry.Checkout)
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
		with := func(c *checkoutEntry) reports.Overlap {
			return reports.Overlap{Path: c.Path, Branch: c.Branch, Files: found.Files, Conflicts: found.Conflicts}
		}
		e.Overlaps, other.Overlaps = append(e.Overlaps, with(other)), append(other.Overlaps, with(e))
	}
}

func (e *checkoutEntry) countLines(ctx context.Context, survey *overlap.Survey) {
	lines, err := survey.CountLines(ctx, e.changes)
	if err != nil {
		e.Problems = append(e.Problems, fmt.Sprintf("its lines could not be counted: %v", err))
	}
	e.Added, e.Removed = lines.Added, lines.Removed
}

// writeWorktrees writes a paragraph for each checkout.
func writeWorktrees(text *terminalText, r reports.Worktrees) {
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
		text.linef("  owner: %s", ownerLabel(e))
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

func reportedPlace(w *workspace.Workspace, c roots.Checkout) reports.Place {
	return reports.Place{Path: c.Path, Main: !c.Linked(), Branch: nullable(c.Branch()), Target: w.MainBranch()}
}

func ownerLabel(e reports.Checkout) string {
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
