package cli

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// runPluginCommand turns this process into the plugin that declares args[0].
func (a *app) runPluginCommand(cmd *cobra.Command, args []string) error {
	var path string
	var session []byte
	err := a.withEveryPlugin(cmd.Context(), hclog.Warn, func(h *hub.Hub) (err error) {
		for _, e := range h.Catalog().Entries {
			for _, command := range e.Manifest.GetCommands() {
				if command.GetName() == args[0] {
					agent := h.NewAgent(cmd.Context(), "cli")
					agent.StartSession()
					path = e.Path
					session, err = protojson.Marshal(agent.Session())
					return err
				}
			}
		}
		for _, s := range h.Catalog().Skipped {
			named := func(command *pluginv1.Command) bool { return command.GetName() == args[0] }
			if slices.ContainsFunc(s.Manifest().GetCommands(), named) {
				return fmt.Errorf("the %s plugin is unavailable: %w", s.Name, s.Reason)
			}
		}
		return fmt.Errorf("unknown command %q: neither lds nor an installed plugin has it; see `lds --help`", args[0])
	})
	if err != nil {
		return err
	}
	if err := os.Setenv(protocol.SessionEnv, string(session)); err != nil {
		return err
	}
	// Only the variable os.Stdin was replaced: descriptor 0 is still the user's.
	return syscall.Exec(path, append([]string{path, protocol.CommandArg}, args...), os.Environ())
}

func (a *app) pluginCommands(cmd *cobra.Command) (commands []*pluginv1.Command) {
	_ = a.withHub(cmd.Root().Context(), hclog.Off, func(h *hub.Hub, _ hclog.Logger) error {
		for _, e := range h.Catalog().Entries {
			commands = append(commands, e.Manifest.GetCommands()...)
		}
		return nil
	})
	return commands
}

// addPluginHelp lists the plugins' commands in the root's help, loading them only then.
func (a *app) addPluginHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			for _, command := range a.pluginCommands(cmd) {
				root.AddCommand(&cobra.Command{Use: command.GetName(), Short: command.GetSummary(), RunE: root.RunE})
			}
		}
		help(cmd, args)
	})
}

func (a *app) completePluginCommands(
	cmd *cobra.Command,
	args []string,
	_ string,
) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, command := range a.pluginCommands(cmd) {
		found = append(found, cobra.CompletionWithDesc(command.GetName(), command.GetSummary()))
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
