package git

import (
	"context"
	"slices"
	"strings"
)

// Incoming describes the changes that a merge, a pick or a revert brings to HEAD.
type Incoming struct {
	// Paths are all that change. Added and Deleted are some of them.
	Paths, Added, Deleted []string
}

// Incoming lists the changes from one commit or tree to another.
func (r *Repo) Incoming(ctx context.Context, from, to string) (Incoming, error) {
	out, err := r.read(ctx, Between(from, to).args(nil, "--name-status", "-z", "--ignore-submodules=none")...)
	return parseIncoming(out), err
}

// IncomingFrom lists the changes that the commits shas have made to their first parents.
func (r *Repo) IncomingFrom(ctx context.Context, shas []string) (Incoming, error) {
	if len(shas) == 0 {
		return Incoming{}, nil
	}
	args := []string{
		"diff-tree", "--stdin", "-r", "--root", "--diff-merges=first-parent", "--no-commit-id", "--name-status", "-z",
		"--ignore-submodules=none",
	}
	out, err := r.output(ctx, command{args: args, stdin: strings.Join(shas, "\n") + "\n"})
	return Incoming{}.With(parseIncoming(out)), err
}

// With returns the changes of both, sorted, and each once.
func (in Incoming) With(other Incoming) Incoming {
	return Incoming{Union(in.Paths, other.Paths), Union(in.Added, other.Added), Union(in.Deleted, other.Deleted)}
}

func parseIncoming(out string) Incoming {
	var in Incoming
	for pair := range slices.Chunk(split(out, "\x00"), 2) {
		path := pair[len(pair)-1]
		in.Paths = append(in.Paths, path)
		switch pair[0] {
		case "A":
			in.Added = append(in.Added, path)
		case "D":
			in.Deleted = append(in.Deleted, path)
		}
	}
	return in
}

// RenameTargets returns the files of head to which git may carry changes that
// were made since base, because head has them under another name.
func (r *Repo) RenameTargets(ctx context.Context, in Incoming, base, head string) ([]string, error) {
	missing := func(path string) bool { return !r.Exists(path) }
	if !slices.ContainsFunc(Without(in.Paths, in.Added), missing) {
		return nil, nil
	}
	return r.names(ctx, Between(base, head), "--diff-filter=A")
}

// InTheWayOf returns the files outside the index, ignored ones too, that the changes would overwrite.
func (r *Repo) InTheWayOf(ctx context.Context, in Incoming) ([]string, error) {
	// A changed file counts as well as a new one, since HEAD may have stopped tracking it.
	changed := slices.DeleteFunc(Without(in.Paths, slices.Concat(in.Added, in.Deleted)), func(path string) bool {
		info := r.lstat(path)
		return info == nil || info.IsDir()
	})
	return r.OutsideIndex(ctx, Union(r.FilesAt(in.Added), changed))
}

// ChangedSinceFork lists the paths that the commit sha has changed since it left
// HEAD. If the two have no commit in common, there are none, as git will not merge them.
func (r *Repo) ChangedSinceFork(ctx context.Context, sha string) ([]string, error) {
	paths, err := r.names(ctx, Comparison{"diff-tree", []string{"-r", "--merge-base", "HEAD", sha}})
	if !exitedWith(err, 128) {
		return paths, err
	}
	// There is no such commit, or there are several, and then any difference may come with a merge.
	if base, _ := r.MergeBase(ctx, "HEAD", sha); base == "" {
		return nil, nil
	}
	return r.names(ctx, Between("HEAD", sha))
}
