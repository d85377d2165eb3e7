package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/overview"
)

// onAgent returns the code of a command whose first argument names an agent.
func (a *app) onAgent(
	run func(cmd *cobra.Command, project overview.Project, agent agents.Agent, words string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		project, err := a.project(false)
		if err != nil {
			return err
		}
		agent, err := agents.Find(project.StateDir, project.Name(), args[0])
		if err != nil {
			return err
		}
		return run(cmd, project, agent, strings.Join(args[1:], " "))
	}
}

func (a *app) stopCommand() *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use:               "stop AGENT [MESSAGE...]",
		Short:             "End an agent's runs, and refuse its calls until `lds resume`",
		Args:              needsArguments("name the agent to stop; `lds agents` lists them", -1),
		ValidArgsFunction: a.completeAgents,
		RunE: a.onAgent(func(cmd *cobra.Command, project overview.Project, agent agents.Agent, words string) error {
			ended, err := project.Stop(cmd.Context(), agent.Name, cmp.Or(message, words))
			for _, run := range ended {
				printLine(cmd.OutOrStdout(), "%s: %s", run.Status(), run.Summary())
			}
			if err == nil {
				printLine(cmd.OutOrStdout(), "%s is stopped. To let it go on: lds resume %[1]s", agent.Name)
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "what the agent is told, in place of MESSAGE")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume AGENT",
		Short:             "Let an agent that you stopped make calls again",
		Args:              needsArguments("name the agent to resume; `lds agents` lists them", 1),
		ValidArgsFunction: a.completeAgents,
		RunE: a.onAgent(func(cmd *cobra.Command, project overview.Project, agent agents.Agent, _ string) error {
			err := agents.Resume(project.StateDir, agent.Name)
			if err == nil {
				printLine(cmd.OutOrStdout(), "%s can make calls again. If it has ended its turn, tell it to go on.", agent.Name)
			}
			return err
		}),
	}
}

func (a *app) completeAgents(
	_ *cobra.Command,
	args []string,
	_ string,
) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	if project, err := a.project(false); err == nil && len(args) == 0 {
		all, _ := agents.List(project.StateDir, project.Name())
		for _, agent := range all {
			if agent.Connected {
				found = append(found, agent.Name)
			}
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
