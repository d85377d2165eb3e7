package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/requests"
)

func (a *app) requestsCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "requests",
		Short: "List what agents have asked for and nobody has answered",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := a.project(all)
			if err != nil {
				return err
			}
			pending, err := requests.Desk{StateDir: project.StateDir}.Pending(project.Name())
			if asJSON {
				return errors.Join(err, printJSON(cmd.OutOrStdout(), pending))
			}
			if len(pending) == 0 && err == nil {
				sayNone(cmd, project, "No request is pending")
			}
			for _, filed := range pending {
				printPending(cmd.OutOrStdout(), project, filed)
			}
			return err
		},
	}
	addAllFlag(cmd, &all)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as a JSON list")
	return cmd
}

func printPending(out io.Writer, project overview.Project, filed requests.Filed) {
	printRequest(out, filed)
	if project.Root == "" {
		printLine(out, "        project: %s", filed.Project)
	}
	answers := fmt.Sprintf("lds allow %s [--always], or lds deny %[1]s [REASON]", filed.ID)
	if filed.Once {
		answers = strings.Replace(answers, " [--always]", "", 1)
	}
	gone := ""
	if !claims.Live(project.StateDir, filed.Agent) {
		gone = ", by an agent that is not connected now"
	}
	printLine(out, "        asked %s ago%s: %s", overview.Lasted(filed.Time), gone, answers)
}

func printRequest(out io.Writer, filed requests.Filed) {
	label := filed.ID
	for _, line := range agents.Describe(filed) {
		fmt.Fprintf(out, "%-6s  %s\n", label, line)
		label = ""
	}
}

func (a *app) allowCommand() *cobra.Command {
	var always bool
	cmd := &cobra.Command{
		Use:               "allow ID",
		Short:             "Grant a request, while its agent lasts or for this project",
		Args:              needsArguments("name the request to allow; `lds requests` lists them", 1),
		ValidArgsFunction: a.completeRequests,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := a.project(true)
			if err != nil {
				return err
			}
			filed, err := agents.Allow(cmd.Context(), project.StateDir, args[0], always)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			printRequest(out, filed)
			switch {
			case filed.Once:
				printLine(out, "Allowed, once.")
			case always:
				printLine(out, "Allowed for every agent in %s. To take it back: lds grants revoke %s", filed.Project, filed.ID)
			case claims.Live(project.StateDir, filed.Agent):
				printLine(out, "Allowed while %s lasts.", filed.Agent)
			default:
				printLine(out, "Allowed for %s, which is not connected now. Add --always to allow it for the project.", filed.Agent)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&always, "always", false, "grant it to every agent of the request's project, from now on")
	return cmd
}

func (a *app) denyCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:               "deny ID [REASON...]",
		Short:             "Refuse a request, and tell its agent why",
		Args:              needsArguments("name the request to deny; `lds requests` lists them", -1),
		ValidArgsFunction: a.completeRequests,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := a.project(true)
			if err != nil {
				return err
			}
			filed, err := agents.Deny(cmd.Context(), project.StateDir, args[0], cmp.Or(reason, strings.Join(args[1:], " ")))
			if err == nil {
				printRequest(cmd.OutOrStdout(), filed)
				printLine(cmd.OutOrStdout(), "Denied.")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "what the agent is told, in place of REASON")
	return cmd
}

func (a *app) grantsCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "List what you have allowed, or take it back",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := a.project(all)
			if err != nil {
				return err
			}
			grants, err := requests.Desk{StateDir: project.StateDir}.Grants(project.Name())
			switch {
			case asJSON:
				return errors.Join(err, printJSON(cmd.OutOrStdout(), grants))
			case len(grants) == 0:
				sayNone(cmd, project, "Nothing is granted")
				return err
			}
			table := newTable(cmd, "ID\tGRANTED\tTO\tKIND\tWHAT")
			for _, g := range grants {
				to := cmp.Or(g.Agent, "every agent")
				if project.Root == "" {
					to += " in " + g.Project
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", g.ID, g.Time.Local().Format(time.DateOnly),
					terminal.Line(to), terminal.Line(g.Kind), terminal.Line(g.Subject))
			}
			return errors.Join(err, table.Flush())
		},
	}
	addAllFlag(cmd, &all)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as a JSON list")
	cmd.AddCommand(a.revokeCommand())
	return cmd
}

func (a *app) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "Take a grant back",
		Long: "Take a grant back. New runs and connections no longer have it. A run that is going keeps\n" +
			"the files and variables that it was given, until it ends or `lds stop` ends it.",
		Args: needsArguments("name the grant to revoke; `lds grants` lists them", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := a.project(true)
			if err != nil {
				return err
			}
			grant, err := requests.Desk{StateDir: project.StateDir}.Revoke(cmd.Context(), args[0])
			if err == nil {
				printLine(cmd.OutOrStdout(), "Revoked: %s %s", grant.Kind, grant.Subject)
			}
			return err
		},
	}
}

// needsArguments asks for one argument at least, and for no more than most unless that is negative.
func needsArguments(ifNone string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return errors.New(ifNone)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("unexpected argument %q; see `%s --help`", args[most], cmd.CommandPath())
		}
		return nil
	}
}

func (a *app) completeRequests(
	_ *cobra.Command,
	args []string,
	_ string,
) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	if project, err := a.project(false); err == nil && len(args) == 0 {
		pending, _ := requests.Desk{StateDir: project.StateDir}.Pending(project.Name())
		for _, filed := range pending {
			found = append(found, cobra.CompletionWithDesc(filed.ID, agents.Describe(filed)[0]))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
