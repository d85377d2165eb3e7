package cli

import (
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/operator/doctor"
	"github.com/lds/lds/sdk"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the root and the plugins, and say how to fix each fault",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var checks []sdk.Check
			err := a.withHub(cmd.Context(), hclog.Off, func(h *hub.Hub, _ hclog.Logger) error {
				checks = doctor.Examine(cmd.Context(), h, h.NewAgent(cmd.Context(), newOwner()))
				return nil
			})
			if err != nil {
				checks = []sdk.Check{
					{Name: "config", Status: sdk.StatusFail, Evidence: err.Error() + "\nlds does not start until that is fixed"},
				}
			}
			return printChecks(cmd, checks)
		},
	}
}

// printChecks returns an exit status of 1 if one of checks has failed.
func printChecks(cmd *cobra.Command, checks []sdk.Check) (verdict error) {
	table := newTable(cmd, "STATUS\tCHECK\tFINDING")
	for _, c := range checks {
		if c.Status == sdk.StatusFail {
			verdict = sdk.ExitStatus(1)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", c.Status, c.Name,
			strings.NewReplacer("\t", " ", "\n", "\n\t\t").Replace(c.Evidence))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return verdict
}
