package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// OwnHooksDir returns core.hooksPath if that is a relative path in the working
// tree, so that each checkout has hooks of its own. Otherwise it returns "".
func (r *Repo) OwnHooksDir(ctx context.Context) (string, error) {
	dir, err := r.line(ctx, "config", "--type=path", "--get", "core.hooksPath")
	if !filepath.IsLocal(dir) || roots.InGitDir(dir) || filepath.Clean(dir) == "." {
		return "", err
	}
	return filepath.Clean(dir), err
}

// HasCommitHooks reports whether a hook would run, and could refuse, when this checkout makes a commit.
func (r *Repo) HasCommitHooks(ctx context.Context) (bool, error) {
	dir, err := r.line(ctx, "rev-parse", "--git-path", "hooks")
	names := []string{"pre-commit", "pre-merge-commit", "pre-rebase", "prepare-commit-msg", "commit-msg"}
	return slices.ContainsFunc(names, func(name string) bool {
		return isExecutable(filepath.Join(roots.Abs(r.Path, dir), name))
	}), err
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}
