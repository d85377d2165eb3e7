package session

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/lds/lds/sdk"
)

func (d Desk) infoTool(ctx context.Context, s *sdk.Session, _ struct{}) (string, error) {
	lines := []string{"session_id: " + s.ID, "root: " + s.Root, "mode: " + string(s.Mode)}
	reported := d.Inspect(ctx, d.Use()).Info
	// A plugin that knows of more recipe folders than the session's gives this line itself.
	const recipeDirs = "global_recipe_dirs: "
	if !strings.Contains("\n"+strings.Join(reported, "\n"), "\n"+recipeDirs) {
		lines = append(lines, recipeDirs+cmp.Or(s.GlobalRecipeDir, "(default)"))
	}
	lines = append(append(lines, reported...), "external tools:")
	for _, name := range d.Programs() {
		if path, err := exec.LookPath(name); err == nil {
			lines = append(lines, fmt.Sprintf("  - %s: available (%s)", name, path))
		} else {
			lines = append(lines, fmt.Sprintf("  - %s: MISSING (-)", name))
		}
	}
	return strings.Join(lines, "\n"), nil
}
