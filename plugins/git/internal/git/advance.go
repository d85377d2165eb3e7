package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// AdvanceBranch moves a branch that is not checked out from one commit to another.
// It fails if the branch is not at the first.
func (r *Repo) AdvanceBranch(ctx context.Context, branch, from, to string) error {
	_, err := r.write(ctx, "update-ref", "-m", "git_land", headsPrefix+branch, to, from)
	return err
}

// RebasingIn returns the path of a checkout that has left branch for a rebase or
// a bisect, and will return to it. It is "" if there is none.
func (r *Repo) RebasingIn(branch string) string {
	for _, c := range r.All() {
		for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			data, _ := os.ReadFile(filepath.Join(c.GitDir, name))
			if strings.TrimPrefix(strings.TrimSpace(string(data)), headsPrefix) == branch {
				return c.Path
			}
		}
	}
	return ""
}

// KeepCommit keeps the commit sha reachable, under refs/lds/saved.
func (r *Repo) KeepCommit(ctx context.Context, sha string) (*Saved, error) {
	saved := &Saved{Ref: "refs/lds/saved/" + time.Now().UTC().Format("20060102-150405-") + Short(sha), SHA: sha}
	_, err := r.write(ctx, "update-ref", saved.Ref, sha)
	return saved, err
}

// AnyPushedSince reports whether a remote-tracking ref has one of the commits that sha has and base lacks.
func (r *Repo) AnyPushedSince(ctx context.Context, base, sha string) (bool, error) {
	all, err := r.line(ctx, "rev-list", "--count", sha, "^"+base, "--")
	if err != nil {
		return false, err
	}
	unpushed, err := r.line(ctx, "rev-list", "--count", sha, "^"+base, "--not", "--remotes", "--")
	return all != unpushed, err
}

// ReplaceHead moves the current branch to the commit sha, which need not descend
// from it. It refuses to overwrite any file that is not committed, ignored ones included.
func (r *Repo) ReplaceHead(ctx context.Context, branch, sha string) error {
	_, err := r.write(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--no-track",
		"-B", branch, sha, "--")
	return err
}
