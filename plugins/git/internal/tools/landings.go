package tools

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lds/lds/internal/terminal"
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
	// Concerns say why it awaits a person's approval.
	Concerns []string `json:"concerns,omitempty"`
}

func runLandings(ctx context.Context, in *sdk.Invocation) error {
	flags := flag.NewFlagSet("landings", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	asJSON := flags.Bool("json", false, "")
	switch err := flags.Parse(in.Args); {
	case errors.Is(err, flag.ErrHelp):
		_, err := fmt.Fprint(in.Stdout, landingsUsage)
		return err
	case err != nil || flags.NArg() > 0:
		_, _ = fmt.Fprint(in.Stderr, landingsUsage)
		return sdk.ExitStatus(2)
	}
	repo, err := git.Find(in.Session, in.Session.Root)
	if in.Session.Root == "" || err != nil {
		return errors.New("this folder is in no git repository; run lds landings in one, or name one with --root")
	}
	var report landingsReport
	for _, place := range queue.Open(in.Session.StateDir, repo.CommonDir).Places() {
		report.Landings = append(report.Landings, describeLanding(ctx, repo, place))
	}
	if !*asJSON {
		_, err := io.WriteString(in.Stdout, report.text())
		return err
	}
	data, err := sdk.Marshal(report)
	if err == nil {
		_, err = fmt.Fprintf(in.Stdout, "%s\n", data)
	}
	return err
}

func describeLanding(ctx context.Context, repo *git.Repo, place queue.Place) landingEntry {
	status := place.Status()
	entry := landingEntry{
		Agent: place.Owner, Worktree: place.Worktree, Branch: place.Branch, IntoBranch: place.Into,
		Strategy: place.Strategy, Since: place.Since, SHA: place.SHA, State: status.State, Checks: status.Checks,
	}
	if status.Outcome != nil {
		entry.Concerns = status.Outcome.Concerns
	}
	// The entry is still of use if its target has gone.
	query := git.LogQuery{Revision: "refs/heads/" + place.Into + ".." + place.SHA, Limit: mostCommitsShown}
	entry.Commits, entry.MoreCommits, _ = repo.Log(ctx, query)
	return entry
}

func (r landingsReport) text() string {
	var text strings.Builder
	// Agents choose the names of branches and the messages of commits, which must not control the terminal.
	line := func(format string, args ...any) { text.WriteString(terminal.Line(fmt.Sprintf(format, args...)) + "\n") }
	if len(r.Landings) == 0 {
		line("Nothing waits to land.")
	}
	for i, e := range r.Landings {
		line("%d. %s onto %s, by %s, for %s: %s", i+1, e.Branch, e.IntoBranch, e.Agent,
			time.Since(e.Since).Round(time.Second), strings.ReplaceAll(string(e.State), "_", " "))
		for _, commit := range e.Commits {
			line("   %s %s", commit.ShortSHA, commit.Summary)
		}
		if e.MoreCommits {
			line("   and more commits")
		}
		for _, check := range e.Checks {
			line("   %s", strings.TrimSpace(fmt.Sprintf("%s: %s  %s", check.Name, check.State, check.RunID)))
		}
		for _, concern := range e.Concerns {
			line("   %s", concern)
		}
	}
	return text.String()
}
