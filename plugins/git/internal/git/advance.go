package git

import "context"

// AdvanceBranch moves a branch that is not checked out from one commit to another.
// It fails if the branch is not at the first.
func (r *Repo) AdvanceBranch(ctx context.Context, branch, from, to string) error {
	_, err := r.write(ctx, "update-ref", "-m", "git_land", headsPrefix+branch, to, from)
	return err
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
