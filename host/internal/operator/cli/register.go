package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/operator/register"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/roots"
)

func (a *app) registerCommand() *cobra.Command {
	var entry register.Entry
	var write bool
	var names []string
	clients := register.Clients()
	for _, c := range clients {
		names = append(names, c.Name)
	}
	cmd := &cobra.Command{
		Use:   "register CLIENT",
		Short: "Print the entry that makes an MCP client launch lds, or add it with --write",
		Long: "Print the entry that makes an MCP client launch lds, or add it with --write. Global\nflags that you give here go into the entry. The clients are:\n\n  " + strings.Join(
			names,
			", ",
		),
		Example:   "  lds register claude-code --write\n  lds register cursor --profile lean --allow go,npm",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			i := slices.Index(names, strings.ToLower(strings.Join(args, "-")))
			if i < 0 {
				return fmt.Errorf("name one of these clients: %s", strings.Join(names, ", "))
			}
			if !protocol.IsName(entry.Name) || entry.Name[0] == '-' {
				return fmt.Errorf("--name must be letters, digits, underscores and hyphens, not %q", entry.Name)
			}
			if err := a.completeEntry(cmd, &entry); err != nil {
				return err
			}
			if clients[i].Advice != "" {
				defer fmt.Fprintln(cmd.ErrOrStderr(), clients[i].Advice)
			}
			if write {
				return clients[i].Write(cmd.Context(), entry, cmd.OutOrStdout())
			}
			text, err := clients[i].Text(entry)
			fmt.Fprintf(cmd.OutOrStdout(), "%s", text)
			fmt.Fprintf(cmd.ErrOrStderr(), "This belongs in %s; --write adds it.\n", clients[i].File)
			return err
		},
	}
	cmd.Flags().StringVar(&entry.Name, "name", "lds", "the server's `name` in the client")
	cmd.Flags().BoolVar(&write, "write", false, "add the entry to the client's settings")
	return cmd
}

func (a *app) completeEntry(cmd *cobra.Command, entry *register.Entry) error {
	entry.Args = []string{}
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
		switch value := f.Value.String(); {
		case !f.Changed:
		case value == f.NoOptDefVal:
			entry.Args = append(entry.Args, "--"+f.Name)
		case f.Name == "root":
			entry.Args = append(entry.Args, "--root="+roots.Abs("", value))
		default: // a list prints as CSV in brackets, and is given as CSV
			entry.Args = append(entry.Args, "--"+f.Name+"="+strings.TrimSuffix(strings.TrimPrefix(value, "["), "]"))
		}
	})
	return a.withHub(cmd.Context(), hclog.Warn, func(h *hub.Hub, _ hclog.Logger) error {
		var missing []string
		entry.Command = h.Catalog().Config.Dirs.Host
		if entry.Path, missing = register.PathFor(h.Programs()); missing != nil {
			fmt.Fprintf(
				cmd.ErrOrStderr(),
				"Not found: %s. If you install one off your present PATH, register again.\n",
				strings.Join(missing, ", "),
			)
		}
		return nil
	})
}
