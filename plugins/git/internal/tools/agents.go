package tools

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

var agentsCommand = sdk.Command{
	Name:    "agents",
	Summary: "Show each worktree's agent, changes and overlaps, and the queue to land",
	Run:     runAgents,
}

const agentsUsage = `Usage: lds agents [--json]

Show each checkout of this repository: its owner, whether that agent is running,
its branch, its changes, and the files that other checkouts have changed too.
Then show the queue to land. It changes nothing.
`

type agentsReport struct {
	Worktrees []*agentEntry `json:"worktrees"`
	// Queue begins with the landing that is being checked.
	Queue []queue.Place `json:"queue"`
}

type agentEntry struct {
	Path   string  `json:"path"`
	Main   bool    `json:"main"`
	Branch *string `json:"branch"`
	// Owner is null for the main checkout, and for a worktree that no agent has claimed.
	Owner   *string `json:"owner"`
	Running bool    `json:"running"`
	// Committed are the files changed by commits that the main checkout's branch lacks.
	Committed   []string       `json:"committed"`
	Uncommitted []string       `json:"uncommitted"`
	Overlaps    []overlapEntry `json:"overlaps"`
	// Problems say what could not be read.
	Problems []string `json:"problems,omitempty"`

	changes *overlap.Changes
}

func runAgents(ctx context.Context, in *sdk.Invocation) error {
	flags := flag.NewFlagSet("agents", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	asJSON := flags.Bool("json", false, "")
	switch err := flags.Parse(in.Args); {
	case errors.Is(err, flag.ErrHelp):
		_, err := fmt.Fprint(in.Stdout, agentsUsage)
		return err
	case err != nil || flags.NArg() > 0:
		_, _ = fmt.Fprint(in.Stderr, agentsUsage)
		return sdk.ExitStatus(2)
	}
	if _, ok := roots.FindCheckout(in.Session.Root); !ok {
		return errors.New("this folder is in no git repository; run lds agents in one, or name one with --root")
	}
	w, err := workspace.Read(in.Session, "")
	if err != nil {
		return err
	}
	report, err := surveyAgents(ctx, w)
	if err != nil {
		return err
	}
	if !*asJSON {
		return report.print(in.Stdout)
	}
	data, err := sdk.Marshal(report)
	if err == nil {
		_, err = fmt.Fprintf(in.Stdout, "%s\n", data)
	}
	return err
}

func surveyAgents(ctx context.Context, w *workspace.Workspace) (*agentsReport, error) {
	survey, err := overlap.New(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	defer survey.Close()
	report := &agentsReport{Queue: queue.Open(w.Session.StateDir, w.CommonDir).Waiting()}
	for _, checkout := range w.Checkouts() {
		entry := &agentEntry{Path: checkout.Path, Main: !checkout.Linked(), Branch: nullable(checkout.Branch())}
		if err := entry.findOwner(w); err != nil {
			return nil, err
		}
		if entry.changes, err = changesAt(ctx, w, survey, checkout); err != nil {
			entry.changes, entry.Problems = nil, []string{err.Error()}
		} else {
			entry.Committed, entry.Uncommitted = entry.changes.Committed, entry.changes.Uncommitted
		}
		for _, earlier := range report.Worktrees {
			entry.compareWith(ctx, survey, earlier)
		}
		report.Worktrees = append(report.Worktrees, entry)
	}
	return report, ctx.Err()
}

// findOwner prefers an agent that is running, where several share the worktree.
func (e *agentEntry) findOwner(w *workspace.Workspace) error {
	owners, err := w.Claims.Owners(claims.Worktree(e.Path))
	if len(owners) > 0 {
		running := slices.IndexFunc(owners, func(owner string) bool { return claims.Live(w.Session.StateDir, owner) })
		e.Owner, e.Running = &owners[max(running, 0)], running >= 0
	}
	return err
}

// compareWith adds the overlap of two checkouts, if any, to both.
func (e *agentEntry) compareWith(ctx context.Context, survey *overlap.Survey, other *agentEntry) {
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
