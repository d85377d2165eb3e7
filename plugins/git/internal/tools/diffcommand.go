package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

var diffCommand = sdk.Command{
	Name:    "diff",
	Summary: "Show an agent's work against the target branch, committed or not",
	Run:     runDiff,
}

const diffUsage = `Usage: lds diff AGENT [--landing COMMIT] [--json]

Show what an agent's worktrees have that the target branch lacks: commits,
uncommitted changes and untracked files. For an agent with no worktree, show the
uncommitted changes of the main checkout, which others may have made too.
`

func runDiff(ctx context.Context, in *sdk.Invocation) error {
	line := subcommand.New(in, "lds diff")
	landing := line.Flags.String("landing", "", "show only what the agent's landing of this `COMMIT` would bring")
	c, err := startReport(in, line, diffUsage, 1)
	if err != nil {
		return err
	}
	if c.Flags.NArg() == 0 {
		return c.Misuse("name an agent, as `lds agents` lists them")
	}
	agent, err := agents.Find(in.Session.StateDir, agents.ProjectOf(in.Session.Root), c.Flags.Arg(0))
	if err != nil {
		return err
	}
	home, _ := roots.FindCheckout(agent.Root)
	if home.CommonDir != c.CommonDir && agent.Project != agents.ProjectOf(c.Path) {
		return fmt.Errorf("%s works in %s; run lds diff there", agent.Name, agent.Project)
	}
	if *landing != "" {
		diff, err := diffLanding(ctx, c.Workspace, agent.Name, *landing)
		if err != nil {
			return err
		}
		return printReport(c, reports.Work{Agent: agent.Name, Worktrees: []reports.Diff{diff}}, writeWork)
	}
	checkouts, err := checkoutsOf(c.Workspace, agent)
	if err != nil {
		return err
	}
	survey, err := overlap.New(ctx, c.Repo)
	if err != nil {
		return err
	}
	defer survey.Close()
	found := reports.Work{Agent: agent.Name}
	for _, checkout := range checkouts {
		diff, err := diffCheckout(ctx, c.Workspace, survey, checkout)
		if err != nil {
			return err
		}
		found.Worktrees = append(found.Worktrees, diff)
	}
	return printReport(c, found, writeWork)
}

// checkoutsOf returns an agent's worktrees or, if it has none, the checkout that it works in.
func checkoutsOf(w *workspace.Workspace, agent agents.Agent) (found []roots.Checkout, _ error) {
	home, hasHome := w.Holding(agent.Root)
	for _, checkout := range w.Checkouts() {
		owners, err := w.Claims.Owners(claims.Worktree(checkout.Path))
		if err != nil {
			return nil, err
		}
		if slices.Contains(owners, agent.Name) || checkout == home && home.Linked() {
			found = append(found, checkout)
		}
	}
	if found == nil && hasHome {
		found = append(found, home)
	}
	return found, nil
}

func diffCheckout(
	ctx context.Context, w *workspace.Workspace, survey *overlap.Survey, checkout roots.Checkout,
) (reports.Diff, error) {
	changes, err := changesAt(ctx, w, survey, checkout)
	if err != nil {
		return reports.Diff{}, err
	}
	diff := reports.Diff{Place: reportedPlace(w, checkout), Base: changes.Base, Head: changes.Head}
	files, err := survey.Diff(ctx, changes, true)
	return withFiles(diff, files), err
}

// diffLanding returns what the agent's landing of a commit would bring, whatever its worktree holds by now.
func diffLanding(ctx context.Context, w *workspace.Workspace, agent, commit string) (reports.Diff, error) {
	places := queue.Open(w.Session.StateDir, w.CommonDir).Places()
	i := slices.IndexFunc(places, func(p queue.Place) bool { return p.Owner == agent && strings.HasPrefix(p.SHA, commit) })
	if i < 0 {
		return reports.Diff{}, fmt.Errorf("%s is not waiting to land %q; `lds landings` shows the queue", agent, commit)
	}
	place := places[i]
	base, err := w.MergeBase(ctx, "refs/heads/"+place.Into, place.SHA)
	if err != nil {
		return reports.Diff{}, err
	}
	trial, err := w.NewTrial()
	if err != nil {
		return reports.Diff{}, err
	}
	defer trial.Close()
	files, err := trial.Diff(ctx, w.Repo, base, place.SHA, true)
	diff := reports.Diff{
		Place: reports.Place{Path: place.Worktree, Branch: nullable(place.Branch), Target: place.Into},
		Base:  base,
		Head:  place.SHA,
	}
	return withFiles(diff, files), err
}

// withFiles returns the diff with these files, their secrets masked.
func withFiles(d reports.Diff, files []git.FileDiff) reports.Diff {
	masks := secrets.Of(d.Path, nil)
	for _, f := range files {
		d.Files = append(d.Files, reports.File{
			Path: f.Path, Kind: f.Kind, OldPath: f.OldPath, Added: f.Added, Removed: f.Removed, Binary: f.Binary,
			Patch: masks.Text(f.Patch), Truncated: f.Truncated,
		})
	}
	lines := overlap.LinesOf(files)
	d.Added, d.Removed = lines.Added, lines.Removed
	return d
}

func writeWork(text *terminalText, r reports.Work) {
	if len(r.Worktrees) == 0 {
		text.linef("%s has no checkout any more.", r.Agent)
	}
	for _, diff := range r.Worktrees {
		against := "against " + diff.Target
		if diff.Main {
			against = "uncommitted, in the main checkout"
		}
		text.linef("%s [%s]: %d changed, +%d -%d, %s",
			diff.Path, branchLabel(diff.Branch), len(diff.Files), diff.Added, diff.Removed, against)
		for _, file := range diff.Files {
			for line := range strings.Lines(file.Patch) {
				text.linef("%s", strings.TrimSuffix(line, "\n"))
			}
			if file.Truncated {
				text.linef("[%s is too large to show whole]", file.Path)
			}
		}
	}
}
