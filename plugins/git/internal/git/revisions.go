package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lds/lds/sdk"
)

// Short abbreviates a sha to 7 digits.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// lookUp returns the sha of the commit that rev names, or "".
func (r *Repo) lookUp(ctx context.Context, rev string) (string, error) {
	if err := checkRevision(rev); err != nil {
		return "", err
	}
	sha, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if f, ok := errors.AsType[*failure](err); ok && f.output == "" {
		return "", nil // how git refuses HEAD@{9} when the reflog is shorter
	}
	return sha, err
}

// Head returns the sha of HEAD, or "" before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) { return r.lookUp(ctx, "HEAD") }

// Resolve returns the sha of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	sha, err := r.lookUp(ctx, rev)
	switch {
	case err != nil || sha != "":
		return sha, err
	case rev == "HEAD":
		return "", sdk.Errorf(sdk.CodeNotFound, "this branch has no commit yet; make one with git_commit")
	}
	return "", sdk.Errorf(sdk.CodeNotFound, "no commit, branch or tag is named %q; see git_branch_list or git_log", rev)
}

// ResolveBranch is Resolve, except that a local branch wins over a tag of its name.
func (r *Repo) ResolveBranch(ctx context.Context, rev string) (string, error) {
	if CheckName(rev) == nil {
		if sha, err := r.Tip(ctx, rev); err != nil || sha != "" {
			return sha, err
		}
	}
	return r.Resolve(ctx, rev)
}

// Tip returns the sha of a local branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	if err := CheckName(branch); err != nil {
		return "", err
	}
	return r.lookUp(ctx, headsPrefix+branch)
}

// HeadOrEmpty returns the sha of HEAD or, before the first commit, of the empty tree.
func (r *Repo) HeadOrEmpty(ctx context.Context) (string, error) {
	if head, err := r.Head(ctx); err != nil || head != "" {
		return head, err
	}
	return r.emptyTree(ctx)
}

func (r *Repo) emptyTree(ctx context.Context) (string, error) {
	return r.line(ctx, "hash-object", "-t", "tree", "--stdin")
}

// MergeBase returns the best common ancestor of two shas, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.line(ctx, "merge-base", a, b)
}

// Divergence counts the commits that only sha has, and those that only base has.
func (r *Repo) Divergence(ctx context.Context, sha, base string) (ahead, behind int, err error) {
	out, err := r.read(ctx, "rev-list", "--left-right", "--count", sha+"..."+base, "--")
	if err == nil {
		_, err = fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind, err
}

// RefsContaining returns the full names of the refs below prefixes from which
// sha can be reached. Symbolic refs are left out.
func (r *Repo) RefsContaining(ctx context.Context, sha string, prefixes ...string) ([]string, error) {
	args := []string{"for-each-ref", "--contains=" + sha, "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)", "--"}
	out, err := r.read(ctx, append(args, prefixes...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}
