package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/sdk"
)

// An agentsReport is what `lds agents --json` prints. Its last two are as `lds worktrees` gives them.
type agentsReport struct {
	Agents    []overview.Agent `json:"agents"`
	Worktrees json.RawMessage  `json:"worktrees"`
	Queue     json.RawMessage  `json:"queue"`
}

func (a *app) agentsCommand() *cobra.Command {
	var all, gone, asJSON bool
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "Show each agent: what it runs, what it has changed and what it waits for",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := a.project(all)
			if err != nil {
				return err
			}
			report, repository, fault := askRepository(cmd.Context(), project)
			report.Agents, err = project.Agents(repository.Worktrees)
			if !gone {
				report.Agents = slices.DeleteFunc(report.Agents, func(agent overview.Agent) bool { return !agent.IsOfInterest() })
			}
			if asJSON {
				return errors.Join(fault, err, printJSON(cmd.OutOrStdout(), report))
			}
			if len(report.Agents) == 0 {
				sayNone(cmd, project, "No agent is connected")
			}
			printAgents(cmd.OutOrStdout(), project, report.Agents, repository)
			return errors.Join(fault, err)
		},
	}
	addAllFlag(cmd, &all)
	cmd.Flags().BoolVar(&gone, "gone", false, "also show the agents of the last week that have gone and left nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the whole lists")
	return cmd
}

// askRepository returns the checkouts and the queue, as they are to be printed and decoded.
func askRepository(ctx context.Context, project overview.Project) (agentsReport, overview.Repository, error) {
	report := agentsReport{Worktrees: json.RawMessage("[]"), Queue: json.RawMessage("[]")}
	var repository overview.Repository
	if !project.IsRepository() {
		return report, repository, nil
	}
	printed, err := overview.Ask[json.RawMessage](ctx, project, "worktrees")
	switch {
	case errors.Is(err, overview.ErrNoCommand):
		return report, repository, nil
	case err != nil:
		return report, repository, sdk.Errorf(sdk.CodeIO, "the checkouts are not shown: %w", err)
	}
	err = errors.Join(json.Unmarshal(printed, &report), json.Unmarshal(printed, &repository))
	return report, repository, err
}

func printAgents(out io.Writer, project overview.Project, all []overview.Agent, repository overview.Repository) {
	separator := ""
	paragraph := func(format string, args ...any) {
		_, _ = io.WriteString(out, separator)
		printLine(out, format, args...)
		separator = "\n"
	}
	var shown []string
	for _, agent := range all {
		paragraph("%s  %s  %s, last call %s ago",
			agent.Name, cmp.Or(agent.Client, "unnamed client"), agent.State(), overview.Lasted(agent.LastActive))
		if project.Root == "" || len(agent.Checkouts) == 0 {
			printLine(out, "  in: %s", cmp.Or(agent.Root, "no project yet"))
		}
		for _, checkout := range agent.Checkouts {
			printCheckout(out, checkout)
			shown = append(shown, checkout.Path)
		}
		for _, running := range agent.Running {
			printLine(out, "  running for %s: %s", overview.Lasted(running.Started), running.Summary)
			if running.URL != "" {
				printLine(out, "    at %s", running.URL)
			}
		}
		for _, filed := range agent.WaitsFor {
			printLine(out, "  waits to %s: lds allow %s", filed.Text, filed.ID)
		}
	}
	for _, checkout := range repository.Worktrees {
		if !checkout.Main && !slices.Contains(shown, checkout.Path) {
			paragraph("A worktree with no agent")
			printCheckout(out, checkout)
		}
	}
	if len(repository.Queue) > 0 {
		paragraph("The queue to land:")
	}
	for i, queued := range repository.Queue {
		printLine(
			out,
			"  %d. %s onto %s, by %s, for %s",
			i+1,
			queued.Branch,
			queued.Into,
			queued.Owner,
			overview.Lasted(queued.Since),
		)
	}
}

func printCheckout(out io.Writer, c overview.Checkout) {
	shared := ""
	if c.Main {
		shared = ", the main checkout, which all share"
	}
	printLine(out, "  in: %s [%s] +%d -%d%s", c.Path, cmp.Or(c.Branch, "detached"), c.Added, c.Removed, shared)
	files := func(label string, paths []string) {
		if len(paths) > 0 {
			printLine(out, "    %s: %s", label, overview.FirstFew(paths))
		}
	}
	files("committed", c.Committed)
	files("uncommitted", c.Uncommitted)
	for _, o := range c.Overlaps {
		other := cmp.Or(o.Branch, o.Path)
		files("conflicts with "+other, o.Conflicts)
		files(
			"overlaps with "+other,
			slices.DeleteFunc(slices.Clone(o.Files), func(f string) bool { return slices.Contains(o.Conflicts, f) }),
		)
	}
	if len(c.Problems) > 0 {
		printLine(out, "    problem: %s", strings.Join(c.Problems, "; "))
	}
}
