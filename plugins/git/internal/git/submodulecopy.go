package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// RepoAt returns the repository that is checked out at the relative path, or nil.
func (r *Repo) RepoAt(path string) *Repo {
	dir := filepath.Join(r.Path, path)
	if checkout, ok := roots.FindCheckout(dir); ok && checkout.Path == dir && roots.Real(dir) == dir {
		return Open(r.session, checkout)
	}
	return nil
}

// HasCommits reports whether the repository has every one of the commits.
func (r *Repo) HasCommits(ctx context.Context, shas ...string) (bool, error) {
	out, err := r.output(ctx, command{
		args:  []string{"cat-file", "--batch-check=%(objecttype)"},
		stdin: strings.Join(shas, "\n") + "\n",
	})
	return out == strings.Repeat("commit\n", len(shas)), err
}

// UnpushedCommits lists the commits of HEAD, the branches, the tags and the stash that no remote-tracking ref has.
func (r *Repo) UnpushedCommits(ctx context.Context) ([]string, error) {
	out, err := r.read(ctx, "rev-list", "--all", "--not", "--remotes")
	return split(out, "\n"), err
}

// CloneSubmodule checks link out from a local copy of that submodule, without
// the network. The submodule's folder must be empty. The clone gets the copy's origin.
func (r *Repo) CloneSubmodule(ctx context.Context, link Gitlink, from *Repo) (*Repo, error) {
	dir, gitDir := filepath.Join(r.Path, link.Path), filepath.Join(r.GitDir, "modules", link.Path)
	if err := os.RemoveAll(gitDir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(gitDir), 0o777); err != nil {
		return nil, err
	}
	_, err := r.write(ctx, "clone", "--quiet", "--no-checkout", "--origin=origin", "--no-recurse-submodules",
		"--separate-git-dir="+gitDir, "--", from.Path, dir)
	if err != nil {
		return nil, err
	}
	clone := Open(r.session, roots.Checkout{Path: dir, GitDir: gitDir, CommonDir: gitDir})
	if _, err := clone.write(ctx, "checkout", "--quiet", "--force", "--detach", link.SHA, "--"); err != nil {
		return nil, err
	}
	origin, err := from.line(ctx, "config", "--get", "remote.origin.url")
	if err == nil && origin != "" {
		_, err = clone.write(ctx, "config", "--", "remote.origin.url", origin)
	}
	return clone, err
}

// FetchCommit copies the commit sha from a local repository, and keeps it under refs/lds/landed/.
func (r *Repo) FetchCommit(ctx context.Context, from *Repo, sha string) error {
	_, err := r.withSettings("protocol.version=2").write(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--", from.Path, sha+":refs/lds/landed/"+sha)
	return err
}
