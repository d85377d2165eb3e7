package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/gitconfig"
	"github.com/lds/lds/sdk/roots"
)

// Config returns the user's config. Git itself would answer with the settings by which lds guards each command.
func (r *Repo) Config(ctx context.Context) (*gitconfig.Config, error) {
	return gitconfig.Read(ctx, r.session, r.Checkout)
}

// OwnHooksDir returns core.hooksPath if that is a relative path in the working
// tree, so that each checkout has hooks of its own. Otherwise it returns "".
func (r *Repo) OwnHooksDir(ctx context.Context) (string, error) {
	config, err := r.Config(ctx)
	if err != nil {
		return "", err
	}
	dir := config.Get("core.hookspath")
	if !filepath.IsLocal(dir) || dir[0] == '~' || roots.InGitDir(dir) || filepath.Clean(dir) == "." {
		return "", nil
	}
	return filepath.Clean(dir), nil
}

// HasCommitHooks reports whether a hook would run, and could refuse, when this checkout makes a commit.
func (r *Repo) HasCommitHooks(ctx context.Context) (bool, error) {
	config, err := r.Config(ctx)
	if err != nil {
		return false, err
	}
	names := []string{"pre-commit", "pre-merge-commit", "pre-rebase", "prepare-commit-msg", "commit-msg"}
	return slices.ContainsFunc(names, func(name string) bool {
		return isExecutable(filepath.Join(config.HooksDir(r.Checkout), name))
	}), nil
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}
