package cli

import (
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/operator/doctor"
	"github.com/lds/lds/sdk"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the root and the plugins, and say how to fix each fault",
		Long: "Check the config, the root and the plugins, and say how to fix each fault. Unless you give a\n" +
			"global flag, it checks lds under the flags that `lds setup` gave to your client.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags, err := flagsToExamine(cmd)
			if err != nil {
				return printChecks(cmd, []sdk.Check{{Name: "flags", Status: sdk.StatusFail, Evidence: err.Error()}})
			}
			var checks []sdk.Check
			err = a.withEveryPlugin(cmd.Context(), hclog.Off, func(h *hub.Hub) error {
				checks = doctor.Examine(cmd.Context(), h, h.NewAgent(cmd.Context(), ""), flags)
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

// flagsToExamine returns the global flags that the user gave. If there are none, it sets those of the user's client.
func flagsToExamine(cmd *cobra.Command) (doctor.Flags, error) {
	given := doctor.Flags{Args: givenFlags(cmd)}
	if len(given.Args) > 0 {
		return given, nil
	}
	// A fault in the folders or in the config is reported when lds is started with them.
	var flags doctor.Flags
	if dirs, err := config.FindDirs(); err == nil {
		if c, err := config.Load(dirs, config.Flags{}); err == nil {
			flags = doctor.FlagsOfSetup(c.LaunchRoot, dirs.State)
		}
	}
	if err := cmd.InheritedFlags().Parse(flags.Args); err != nil {
		return flags, fmt.Errorf("%s cannot launch lds: %w; run `lds setup` again", flags.Client, err)
	}
	return flags, nil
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
