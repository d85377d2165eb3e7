package doctor

import (
	"cmp"
	"context"
	"os/exec"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/internal/programs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// programs checks the outside programs that the plugins run. Plugins that get the same finding share a row.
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
		f.add(check.Name, check.Status, "%s (for %s)", check.Evidence, strings.Join(users[check], ", "))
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
