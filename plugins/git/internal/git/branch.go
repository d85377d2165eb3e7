package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

const (
	headsPrefix   = "refs/heads/"
	tagsPrefix    = "refs/tags/"
	remotesPrefix = "refs/remotes/"
)

// A Branch is a local or a remote-tracking branch.
type Branch struct {
	// Name is like main, or origin/main.
	Name string
	// Ref is the full name, and Upstream that of the branch it tracks, if any.
	Ref, Upstream string
	SHA, Summary  string
	// Ahead and Behind count commits against Upstream.
	Ahead, Behind int
}

// Remote reports whether b is a remote-tracking branch.
func (b Branch) Remote() bool { return strings.HasPrefix(b.Ref, remotesPrefix) }

// Tracking returns the short name of the upstream, or "".
func (b Branch) Tracking() string { return shortRef(b.Upstream) }

func shortRef(ref string) string {
	if name, ok := strings.CutPrefix(ref, headsPrefix); ok {
		return name
	}
	return strings.TrimPrefix(ref, remotesPrefix)
}

// CurrentBranch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (string, error) {
	ref, err := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return shortRef(ref), err
}

// Branches lists the local branches by name, then the remote ones if asked.
func (r *Repo) Branches(ctx context.Context, remote bool) ([]Branch, error) {
	if remote {
		return r.branches(ctx, headsPrefix, remotesPrefix)
	}
	return r.branches(ctx, headsPrefix)
}

// LocalBranch returns the local branch of that name, which must exist.
func (r *Repo) LocalBranch(ctx context.Context, name string) (Branch, error) {
	if err := CheckName(name); err != nil {
		return Branch{}, err
	}
	found, err := r.branches(ctx, headsPrefix+name)
	if err != nil {
		return Branch{}, err
	}
	if len(found) == 0 || found[0].Name != name {
		return Branch{}, sdk.Errorf(sdk.CodeNotFound, "there is no local branch %q; see git_branch_list", name)
	}
	return found[0], nil
}

// RemoteTwin returns the full name of the remote-tracking branch for name, if
// exactly one remote has such a branch, and otherwise "".
func (r *Repo) RemoteTwin(ctx context.Context, name string) (string, error) {
	found, err := r.branches(ctx, remotesPrefix+"*/"+name)
	if len(found) != 1 {
		return "", err
	}
	return found[0].Ref, nil
}

func (r *Repo) branches(ctx context.Context, patterns ...string) ([]Branch, error) {
	const format = "--format=%(symref)%00%(refname)%00%(objectname)%00" +
		"%(upstream)%00%(upstream:track,nobracket)%00%(subject)"
	out, err := r.read(ctx, append([]string{"for-each-ref", format, "--"}, patterns...)...)
	var branches []Branch
	for _, line := range split(out, "\n") {
		f := strings.Split(line, "\x00")
		if len(f) != 6 || f[0] != "" {
			continue
		}
		b := Branch{Name: shortRef(f[1]), Ref: f[1], SHA: f[2], Upstream: f[3], Summary: f[5]}
		for part := range strings.SplitSeq(f[4], ", ") {
			switch word, count, _ := strings.Cut(part, " "); word {
			case "ahead":
				b.Ahead, _ = strconv.Atoi(count)
			case "behind":
				b.Behind, _ = strconv.Atoi(count)
			}
		}
		branches = append(branches, b)
	}
	return branches, err
}

// Switch checks out a branch that exists here or on one remote or, with no
// branch, the commit sha. It refuses to overwrite any file, ignored ones
// included.
func (r *Repo) Switch(ctx context.Context, branch, sha string) error {
	args := []string{"switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"}
	if branch == "" {
		args = append(args, "--detach", sha)
	} else {
		args = append(args, "--guess", "--", branch)
	}
	_, err := r.write(ctx, args...)
	return err
}

// SwitchToNew makes a branch at HEAD, and checks it out.
func (r *Repo) SwitchToNew(ctx context.Context, branch string) error {
	_, err := r.write(ctx, "switch", "--quiet", "--no-track", "--create="+branch)
	return err
}

// Merged reports whether all of b's commits are in another local branch, or in its upstream.
func (r *Repo) Merged(ctx context.Context, b Branch) (bool, error) {
	places := []string{headsPrefix}
	if b.Upstream != "" {
		places = append(places, b.Upstream)
	}
	refs, err := r.RefsContaining(ctx, b.SHA, places...)
	return len(refs) > 1, err // b is one of them
}

// DeleteBranch deletes a local branch, merged or not.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := r.write(ctx, "branch", "--quiet", "-D", "--", branch)
	return err
}
