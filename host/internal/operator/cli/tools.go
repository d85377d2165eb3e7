package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/core/mcpserver"
	"github.com/lds/lds/sdk/clip"
)

func (a *app) toolsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "List the tools that an agent would get here",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEveryPlugin(cmd.Context(), hclog.Warn, func(h *hub.Hub) error {
				agent := h.NewAgent(cmd.Context(), "")
				tools := agent.Tools(cmd.Context())
				if asJSON {
					type described struct {
						mcpserver.Tool
						Plugin string `json:"plugin"`
						Effect string `json:"effect"`
						Lean   bool   `json:"lean"`
					}
					all := make([]described, len(tools))
					for i, listed := range mcpserver.Tools(agent, tools) {
						all[i] = described{listed, tools[i].Provider(), hub.EffectName(tools[i].GetEffect()), tools[i].GetLean()}
					}
					return printJSON(cmd.OutOrStdout(), all)
				}
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, t := range tools {
					summary, _, _ := strings.Cut(strings.Join(strings.Fields(t.GetDescription()), " "), ". ")
					fmt.Fprintf(
						table,
						"%s\t%s\t%s\t%s\n",
						t.GetName(),
						t.Provider(),
						hub.EffectName(t.GetEffect()),
						clip.Line(strings.TrimSuffix(summary, "."), 80),
					)
				}
				return table.Flush()
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the tools in full, with their schemas")
	return cmd
}
