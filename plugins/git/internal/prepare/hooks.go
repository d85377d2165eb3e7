package prepare

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
)

// Hooks copies to a worktree the ignored files of its hooks that it lacks, as one
// that a person or a client made does. Git would otherwise skip those hooks in silence.
func Hooks(ctx context.Context, s *sdk.Session, checkout *git.Repo) error {
	source := Open(s)
	if !checkout.Linked() || source.Path == checkout.Path {
		return nil
	}
	if _, notes := source.hookFiles(ctx).CopyTo(ctx, checkout); len(notes) > 0 {
		sdk.Logger(ctx).Warn("some hooks may not run in a worktree", "path", checkout.Path, "notes", notes)
	}
	return ctx.Err()
}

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
