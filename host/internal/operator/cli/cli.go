// Package cli is the command line of lds.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/host/internal/logging"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol"
)

// An app is what the commands share.
type app struct {
	flags        config.Flags
	strict, yolo bool
	logLevel     string
	// stdin is the real standard input; os.Stdin is the plugins' lifeline.
	stdin *os.File
}

// Main runs lds with the given arguments, and returns its exit status.
func Main(args []string) int {
	err := run(args)
	if exit, ok := errors.AsType[sdk.ExitStatus](err); ok {
		return int(exit)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func run(args []string) error {
	stdin, err := launch.DetachStdin()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := (&app{stdin: stdin}).rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	return root.ExecuteContext(ctx)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lds",
		Short: "A local MCP server that gives a coding agent bounded tools in place of a shell",
		Long: "lds is a local MCP server that gives a coding agent bounded tools in place of a shell.\n" +
			"With no command it serves MCP on stdio. Its tools come from the lds-plugin-* programs\n" +
			"in LDS_PLUGIN_PATH, in ~/.local/share/lds/plugins, and beside it.",
		Version:           protocol.BuildVersion(),
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: a.completePluginCommands,
		SilenceUsage:      true,
		SilenceErrors:     true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return a.runPluginCommand(cmd, args)
			}
			return a.serveStdio(cmd.Context())
		},
	}
	root.Flags().SetInterspersed(false) // what follows a plugin's command is the plugin's
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	a.addFlags(root)
	root.AddCommand(
		a.toolsCommand(),
		a.callCommand(),
		a.serveCommand(),
		authCommand(),
		a.pluginCommand(),
		a.setupCommand(),
		a.registerCommand(),
		a.doctorCommand(),
		a.logCommand(),
		a.agentsCommand(),
		a.requestsCommand(),
		a.allowCommand(),
		a.denyCommand(),
		a.grantsCommand(),
		a.stopCommand(),
		a.resumeCommand(),
		versionCommand(),
	)
	a.addPluginHelp(root)
	// The flags of a launch would bury a command's own.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}", "The flags in `lds --help` apply too.", 1))
	return root
}

func (a *app) addFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&a.flags.Root, "root", "", "serve only this `folder` and its git worktrees (default: the nearest project)")
	f.StringVar(&a.flags.Mode, "mode", "", "strict (the default), or yolo, which lets the agent run any program")
	f.BoolVar(&a.strict, "strict", false, "the same as --mode strict")
	f.BoolVar(&a.yolo, "yolo", false, "the same as --mode yolo")
	f.StringSliceVar(&a.flags.Allow, "allow", nil, "`programs` that the agent may run in strict mode")
	f.BoolVar(
		&a.flags.Isolate,
		"isolate",
		false,
		"give the agent a shell, confined to the project as its tests and recipes are",
	)
	f.StringSliceVar(&a.flags.Hosts, "hosts", nil,
		"`hosts` that confined code may reach: names, *.example.com, localhost:PORT, or registries")
	f.StringSliceVar(&a.flags.Hide, "hide", nil, "keep the files that match these `globs` from tools and confined code")
	f.StringSliceVar(&a.flags.Protect, "protect", nil, "keep the files that match these `globs` from being changed")
	f.BoolVar(&a.flags.ReadOnly, "read-only", false, "serve only the tools that read")
	f.StringVar(&a.flags.Profile, "profile", "",
		"full (the default); lean, a few of those tools; or code, made for a model")
	f.StringSliceVar(&a.flags.Plugins, "plugins", nil, "load only the plugins that match these `globs`")
	f.StringSliceVar(&a.flags.Tools, "tools", nil, "serve only the tools that match these `globs`")
	f.StringSliceVar(&a.flags.ExcludeTools, "exclude-tools", nil, "leave out the tools that match these `globs`")
	f.StringToStringVar(&a.flags.Attach, "attach", nil,
		"for `NAME=SOCKET`, use the plugin that was started as \"lds-plugin-NAME debug SOCKET\"")
	f.StringVar(&a.logLevel, "log-level", os.Getenv("LDS_LOG"), "debug, info, warn, error or off")
	root.MarkFlagsMutuallyExclusive("mode", "strict", "yolo")
}

// withHub runs fn on a new Hub, which logs to stderr from the given level up
// unless the user chose another.
func (a *app) withHub(ctx context.Context, level hclog.Level, fn func(*hub.Hub, hclog.Logger) error) error {
	if a.logLevel != "" {
		level = hclog.LevelFromString(a.logLevel)
		if level == hclog.NoLevel {
			return fmt.Errorf("the log level must be debug, info, warn, error or off, not %q", a.logLevel)
		}
	}
	if a.strict {
		a.flags.Mode = string(sdk.Strict)
	} else if a.yolo {
		a.flags.Mode = string(sdk.Yolo)
	}
	log, flush := logging.New(os.Stderr, level)
	defer flush()
	h, err := hub.New(ctx, a.flags, log)
	if err != nil {
		return err
	}
	defer h.Close()
	return fn(h, log)
}

// withEveryPlugin is withHub for a command whose answer would be wrong without a plugin that is slow to start.
func (a *app) withEveryPlugin(ctx context.Context, level hclog.Level, fn func(*hub.Hub) error) error {
	return a.withHub(ctx, level, func(h *hub.Hub, _ hclog.Logger) error {
		// A slow plugin may also find a fault in its part of the config.
		if h.AwaitSlow(ctx) && h.Catalog().Fault != nil {
			return h.Catalog().Fault
		}
		return fn(h)
	})
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of lds and of its plugin protocol",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "lds %s (plugin protocol %d)\n", protocol.BuildVersion(), protocol.Version)
		},
	}
}

func printJSON(out io.Writer, v any) error {
	data, err := sdk.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", data)
	}
	return err
}

func newTable(cmd *cobra.Command, heading string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	return table
}

// group returns a command that only holds others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
