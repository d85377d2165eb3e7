package cli

import (
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/host/internal/operator/conform"
	"github.com/lds/lds/host/internal/operator/install"
	"github.com/lds/lds/host/internal/operator/scaffold"
	"github.com/lds/lds/sdk/roots"
)

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "List, install, remove, write and check plugins",
		a.pluginListCommand(), pluginInstallCommand(), pluginRemoveCommand(), pluginNewCommand(), pluginCheckCommand())
}

func (a *app) pluginListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the plugins that lds finds",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEveryPlugin(cmd.Context(), hclog.Off, func(h *hub.Hub) error {
				table := newTable(cmd, "NAME\tVERSION\tPROTOCOL\tTOOLS\tPINNED\tPATH")
				for _, e := range h.Catalog().Entries {
					fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%t\t%s\n", e.Name, e.Manifest.GetVersion(),
						e.Manifest.GetProtocolVersion(), len(e.Manifest.GetTools()), e.Pin != "", e.Path)
				}
				for _, s := range h.Catalog().Skipped {
					fmt.Fprintf(table, "%s\t-\t-\t-\t-\t%s is skipped: %v\n", s.Name, s.Path, s.Reason)
				}
				return table.Flush()
			})
		},
	}
}

// firstOfName returns the binary that a host would use for a plugin.
func firstOfName(dirs config.Dirs, name string) (launch.Binary, bool) {
	found := launch.Discover(dirs.Search(), nil)
	if i := slices.IndexFunc(found, func(b launch.Binary) bool { return b.Name == name }); i >= 0 {
		return found[i], true
	}
	return launch.Binary{}, false
}

func pluginInstallCommand() *cobra.Command {
	var sum string
	cmd := &cobra.Command{
		Use:   "install FILE...",
		Short: "Install a plugin from a binary or a .tar.gz, and pin its SHA-256",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, sources []string) error {
			dirs, err := config.FindDirs()
			if err != nil {
				return err
			}
			cfg, err := config.Load(dirs, config.Flags{})
			if err != nil {
				return err
			}
			for _, source := range sources {
				installed, err := install.Plugins(cmd.Context(), cfg, source, sum)
				for _, b := range installed {
					fmt.Fprintf(cmd.OutOrStdout(), "installed: %s (SHA-256 %s)\n", b.Path, b.Pin)
					if first, _ := firstOfName(dirs, b.Name); first != b {
						fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s comes before it, through LDS_PLUGIN_PATH\n", first.Path)
					}
				}
				if err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&sum, "sha256", "", "refuse FILE, before running anything, unless it has this `checksum`")
	return cmd
}

func pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME...",
		Short: "Delete a plugin's binary; what it has stored stays",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			dirs, err := config.FindDirs()
			if err != nil {
				return err
			}
			for _, name := range names {
				b, ok := firstOfName(dirs, name)
				if !ok {
					return fmt.Errorf("no plugin is named %q; see `lds plugin list`", name)
				}
				if err := install.Remove(b); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), "removed:", b.Path)
				if next, ok := firstOfName(dirs, name); ok {
					fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s now takes its place\n", next.Path)
				}
			}
			return nil
		},
	}
}

func pluginNewCommand() *cobra.Command {
	var sdkDir string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a Go module with one tool and its test, in ./lds-plugin-NAME",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := scaffold.Write(cmd.Context(), args[0], sdkDir)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(),
					"Wrote %s. Next:\n\n  cd %[1]s\n  go test\n  go build\n  lds plugin install %[1]s\n  lds tools --plugins %s\n",
					dir, args[0])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&sdkDir, "sdk", "", "build with the sdk in this `folder`, in place of the published one")
	return cmd
}

func pluginCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check BINARY",
		Short: "Test a plugin against the protocol",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dirs, err := config.FindDirs()
			if err != nil {
				return err
			}
			b, err := launch.BinaryAt(roots.Abs("", args[0]))
			if err != nil {
				return err
			}
			checks, err := conform.Check(cmd.Context(), b, dirs.Host)
			if err != nil {
				return err
			}
			return printChecks(cmd, checks)
		},
	}
}
