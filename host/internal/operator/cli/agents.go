package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

// An agentsReport is what `lds agents --json` prints.
type agentsReport struct {
	Agents []overview.Agent `json:"agents"`
	reports.Worktrees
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
			repository, fault := askRepository(cmd.Context(), project)
			pending, unread := requests.Desk{StateDir: project.StateDir}.Pending(project.Name())
			registered, err := project.Agents(pending)
			fault = errors.Join(fault, unread, err)
			report := agentsReport{Agents: overview.WithCheckouts(registered, repository.Worktrees), Worktrees: repository}
			if !gone {
				report.Agents = slices.DeleteFunc(report.Agents, func(agent overview.Agent) bool { return !agent.IsOfInterest() })
			}
			if asJSON {
				return errors.Join(fault, printJSON(cmd.OutOrStdout(), report))
			}
			if len(report.Agents) == 0 {
				sayNone(cmd, project, "No agent is connected")
			}
			printAgents(cmd.OutOrStdout(), project, report.Agents, repository)
			return fault
		},
	}
	addAllFlag(cmd, &all)
	cmd.Flags().BoolVar(&gone, "gone", false, "also show the agents of the last week that have gone and left nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the whole lists")
	return cmd
}

// askRepository returns the checkouts and the queue, if there are any to show.
func askRepository(ctx context.Context, project overview.Project) (repository reports.Worktrees, err error) {
	if !project.IsRepository() {
		return repository, nil
	}
	repository, err = overview.Ask[reports.Worktrees](ctx, project, "worktrees")
	if err != nil && !errors.Is(err, overview.ErrNoCommand) {
		return repository, sdk.Errorf(sdk.CodeIO, "the checkouts are not shown: %w", err)
	}
	return repository, nil
}

func printAgents(out io.Writer, project overview.Project, all []overview.Agent, repository reports.Worktrees) {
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

func printCheckout(out io.Writer, c reports.Checkout) {
	shared := ""
	if c.Main {
		shared = ", the main checkout, which all share"
	}
	printLine(out, "  in: %s [%s] +%d -%d%s", c.Path, *cmp.Or(c.Branch, new("detached")), c.Added, c.Removed, shared)
	files := func(label string, paths []string) {
		if len(paths) > 0 {
			printLine(out, "    %s: %s", label, overview.FirstFew(paths))
		}
	}
	files("committed", c.Committed)
	files("uncommitted", c.Uncommitted)
	for _, o := range c.Overlaps {
		other := *cmp.Or(o.Branch, &o.Path)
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
