package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/operator/clients"
)

func (a *app) registerCommand() *cobra.Command {
	var name string
	var write bool
	cmd := &cobra.Command{
		Use:   "register CLIENT",
		Short: "Print the entry that makes an MCP client launch lds, or add it with --write",
		Long: "Print the entry that makes an MCP client launch lds, or add it with --write. The client\n" +
			"keeps its own shell; `lds setup` also turns that off. Global flags that you give here go\n" +
			"into the entry. The clients are:\n\n  " + strings.Join(clients.Names(), ", "),
		Example:   "  lds register claude-code --write\n  lds register cursor --profile lean --allow go,npm",
		ValidArgs: clients.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := clients.Find(args)
			if err != nil {
				return err
			}
			server, err := a.previewServer(cmd, name)
			if err != nil {
				return err
			}
			defer printLines(cmd.ErrOrStderr(),
				server.missingPrograms, client.ToolWarning(len(server.entry.Tools)), client.RegisterAdvice)
			if write {
				return client.Register(cmd.Context(), server.entry, cmd.OutOrStdout())
			}
			text, path, err := client.EntryText(server.entry)
			fmt.Fprint(cmd.OutOrStdout(), text)
			fmt.Fprintf(cmd.ErrOrStderr(), "This belongs in %s; --write adds it.\n", path)
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "lds", "the server's `name` in the client")
	cmd.Flags().BoolVar(&write, "write", false, "add the entry to the client's settings")
	return cmd
}
