package doctor

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/internal/programs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// programs checks the outside programs that the plugins run. A program has one row, with the worst status that it
// gets. The row has a line for each finding, which names the plugins that get it.
func (f *findings) programs(ctx context.Context, c *catalog.Catalog) {
	var found []sdk.Check
	users := map[sdk.Check][]string{}
	for _, e := range c.Entries {
		for _, program := range e.Manifest.GetPrograms() {
			check := checkProgram(ctx, program)
			if users[check] == nil {
				found = append(found, check)
			}
			users[check] = append(users[check], e.Name)
		}
	}
	for _, check := range found {
		check.Evidence += " (for " + strings.Join(users[check], ", ") + ")"
		i := slices.IndexFunc(*f, func(row sdk.Check) bool { return row.Name == check.Name })
		if i < 0 {
			*f = append(*f, check)
			continue
		}
		row := &(*f)[i]
		row.Evidence += "\n" + check.Evidence
		if row.Status == sdk.StatusOK || check.Status == sdk.StatusFail {
			row.Status = check.Status
		}
	}
}

func checkProgram(ctx context.Context, program *pluginv1.Program) sdk.Check {
	check := sdk.Check{Name: "program " + program.GetName(), Status: sdk.StatusFail}
	if program.GetOptional() {
		check.Status = sdk.StatusWarn
	}
	path, err := exec.LookPath(program.GetName())
	if err != nil {
		check.Evidence = "it is not on PATH: " + cmp.Or(program.GetHint(), "install it")
	} else if note := programs.TooOld(ctx, program.GetName(), program.GetMinVersion()); note != "" {
		check.Evidence = path + ": " + note
	} else {
		check.Status, check.Evidence = sdk.StatusOK, path
	}
	return check
}
