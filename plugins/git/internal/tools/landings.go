package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
)

var landingsCommand = sdk.Command{
	Name:    "landings",
	Summary: "Show the work that waits to land, and how its checks stand",
	Run:     runLandings,
}

const landingsUsage = `Usage: lds landings [--json]

Show this repository's queue to land, oldest first: each landing's agent, branch,
commits and state, and the state and run id of each of its checks. It changes nothing.
`

// mostCommitsShown bounds the commits that are listed for one landing.
const mostCommitsShown = 50

func runLandings(ctx context.Context, in *sdk.Invocation) error {
	c, err := startReport(in, subcommand.New(in, "lds landings"), landingsUsage, 0)
	if err != nil {
		return err
	}
	var found reports.Landings
	for _, place := range queue.Open(in.Session.StateDir, c.CommonDir).Places() {
		found.Landings = append(found.Landings, describeLanding(ctx, c.Repo, place))
	}
	return printReport(c, found, writeLandings)
}

func describeLanding(ctx context.Context, repo *git.Repo, place queue.Place) reports.Landing {
	status := place.Status()
	entry := reports.Landing{
		Agent: place.Owner, Worktree: place.Worktree, Branch: place.Branch, Into: place.Into,
		Strategy: string(place.Strategy), Since: place.Since, SHA: place.SHA, State: string(status.State),
	}
	for _, c := range status.Checks {
		check := reports.Check{Name: c.Name, State: string(c.State), RunID: c.RunID, Summary: c.Summary}
		entry.Checks = append(entry.Checks, check)
	}
	if status.Outcome != nil {
		entry.Concerns, entry.Request = status.Outcome.Concerns, status.Outcome.Request
	}
	// The entry is still of use if its target has gone.
	query := git.LogQuery{Revision: "refs/heads/" + place.Into + ".." + place.SHA, Limit: mostCommitsShown}
	commits, more, _ := repo.Log(ctx, query)
	for _, c := range commits {
		entry.Commits = append(entry.Commits, c.Commit)
	}
	entry.MoreCommits = more
	return entry
}

func writeLandings(text *terminalText, r reports.Landings) {
	if len(r.Landings) == 0 {
		text.linef("Nothing waits to land.")
	}
	for i, e := range r.Landings {
		text.linef("%d. %s onto %s, by %s, for %s: %s", i+1, e.Branch, e.Into, e.Agent,
			time.Since(e.Since).Round(time.Second), strings.ReplaceAll(e.State, "_", " "))
		for _, commit := range e.Commits {
			text.linef("   %s %s", commit.ShortSHA, commit.Summary)
		}
		if e.MoreCommits {
			text.linef("   and more commits")
		}
		for _, check := range e.Checks {
			text.linef("   %s", strings.TrimSpace(fmt.Sprintf("%s: %s  %s", check.Name, check.State, check.RunID)))
		}
		for _, concern := range e.Concerns {
			text.linef("   %s", concern)
		}
		if e.Request != "" {
			text.linef("   To answer: lds allow %s, or lds deny %[1]s", e.Request)
		}
	}
}
