package tools

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// checkWorktrees warns if test runners in the root would find the tests of other agents' worktrees.
func checkWorktrees(s *sdk.Session) []sdk.Check {
	w, err := workspace.Read(s, "")
	if err != nil {
		return nil
	}
	dir := w.WorktreesDir()
	inRoot := func(c roots.Checkout) bool { return c.Linked() && c.Path != s.Root && roots.Within(s.Root, c.Path) }
	// JavaScript's test runners are those that look into folders whose names begin with a dot.
	_, noJavaScript := os.Stat(filepath.Join(s.Root, "package.json"))
	exposed := slices.ContainsFunc(w.Checkouts(), inRoot) || roots.Within(s.Root, dir) && noJavaScript == nil

	check := sdk.Check{Name: "worktrees", Status: sdk.StatusOK, Evidence: "new worktrees go in " + dir}
	if exposed && !s.Isolated {
		check.Status = sdk.StatusWarn
		check.Evidence += ". Test runners such as vitest and jest, when run in the root, also run the tests of " +
			"worktrees inside the project. Exclude that folder in the runner's config, set [git] worktrees_dir to " +
			"a folder outside the project, or turn confinement on"
	}
	return []sdk.Check{check}
}
