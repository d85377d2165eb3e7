package prepare

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
)

// MissingHooks returns a note on the hooks that run in the Source and that a
// checkout lacks, or none. Those are hooks that are neither ignored nor on its branch.
func (f Files) MissingHooks(checkout *git.Repo) []string {
	if f.hooksDir == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(f.source.Path, f.hooksDir))
	var missing []string
	for _, entry := range entries {
		path := filepath.Join(f.hooksDir, entry.Name())
		if !entry.IsDir() && !strings.Contains(entry.Name(), ".") && !checkout.Exists(path) {
			missing = append(missing, path)
		}
	}
	return noteOn("These hooks of the main checkout are not on this branch, and do not run here: %s.", missing)
}
