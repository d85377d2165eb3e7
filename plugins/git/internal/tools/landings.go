package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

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

type landingsReport struct {
	Landings []landingEntry `json:"landings"`
}

type landingEntry struct {
	Agent      string         `json:"agent"`
	Worktree   string         `json:"worktree"`
	Branch     string         `json:"branch"`
	IntoBranch string         `json:"into_branch"`
	Strategy   queue.Strategy `json:"strategy"`
	Since      time.Time      `json:"since"`
	SHA        string         `json:"sha"`
	// Commits are those that the target lacks, newest first.
	Commits     []git.Commit  `json:"commits"`
	MoreCommits bool          `json:"more_commits,omitempty"`
	State       queue.State   `json:"state"`
	Checks      []queue.Check `json:"checks"`
	// Concerns say why it awaits a person's approval, and Request is the id to allow or deny.
	Concerns []string `json:"concerns,omitempty"`
	Request  string   `json:"request,omitempty"`
}

func runLandings(ctx context.Context, in *sdk.Invocation) error {
	c, err := startReport(in, subcommand.New(in, "lds landings"), landingsUsage, 0)
	if err != nil {
		return err
	}
	var found landingsReport
	for _, place := range queue.Open(in.Session.StateDir, c.CommonDir).Places() {
		found.Landings = append(found.Landings, describeLanding(ctx, c.Repo, place))
	}
	return c.print(found)
}

func describeLanding(ctx context.Context, repo *git.Repo, place queue.Place) landingEntry {
	status := place.Status()
	entry := landingEntry{
		Agent: place.Owner, Worktree: place.Worktree, Branch: place.Branch, IntoBranch: place.Into,
		Strategy: place.Strategy, Since: place.Since, SHA: place.SHA, State: status.State, Checks: status.Checks,
	}
	if status.Outcome != nil {
		entry.Concerns, entry.Request = status.Outcome.Concerns, status.Outcome.Request
	}
	// The entry is still of use if its target has gone.
	query := git.LogQuery{Revision: "refs/heads/" + place.Into + ".." + place.SHA, Limit: mostCommitsShown}
	entry.Commits, entry.MoreCommits, _ = repo.Log(ctx, query)
	return entry
}

func (r landingsReport) writeText(text *terminalText) {
	if len(r.Landings) == 0 {
		text.linef("Nothing waits to land.")
	}
	for i, e := range r.Landings {
		text.linef("%d. %s onto %s, by %s, for %s: %s", i+1, e.Branch, e.IntoBranch, e.Agent,
			time.Since(e.Since).Round(time.Second), strings.ReplaceAll(string(e.State), "_", " "))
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
