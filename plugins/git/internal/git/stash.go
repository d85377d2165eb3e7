package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Stash is an entry of the stash, which all checkouts of a repository share.
type Stash struct {
	Index        int    `json:"index"`
	SHA          string `json:"sha"`
	Message      string `json:"message"`
	HasUntracked bool   `json:"has_untracked"`
}

// Branch returns the branch that the entry was made on, or "" if its message does not say.
func (s Stash) Branch() string {
	lead, _, _ := strings.Cut(s.Message, ": ")
	for _, prefix := range []string{"On ", "WIP on "} {
		if branch, ok := strings.CutPrefix(lead, prefix); ok {
			return branch
		}
	}
	return ""
}

// Stashes lists the entries, newest first.
func (r *Repo) Stashes(ctx context.Context) ([]Stash, error) {
	out, err := r.read(ctx, "stash", "list", "-z", "--no-show-signature", "--no-color", "--format=%H%n%P%n%gs")
	var all []Stash
	for i, record := range split(out, "\x00") {
		if f := strings.SplitN(record, "\n", 3); len(f) == 3 {
			all = append(all, Stash{Index: i, SHA: f[0], Message: f[2], HasUntracked: strings.Count(f[1], " ") > 1})
		}
	}
	return all, err
}

// Changes compares the entry's tracked files with the commit that it was made on.
func (s Stash) Changes() Comparison { return Between(s.SHA+"^1", s.SHA) }

// StashedUntracked lists the untracked files that an entry holds.
func (r *Repo) StashedUntracked(ctx context.Context, s Stash) ([]string, error) {
	if !s.HasUntracked {
		return nil, nil
	}
	out, err := r.read(ctx, "ls-tree", "-r", "-z", "--name-only", s.SHA+"^3")
	return split(out, "\x00"), err
}

// PushStash moves the changes that specs select, or all, into a new entry.
// selected is their status.
func (r *Repo) PushStash(
	ctx context.Context,
	message string,
	specs []Pathspec,
	selected *Status,
	untracked bool,
) error {
	// git stash refuses a path that has left the index, so that deletion is unstaged first.
	if gone := Gone(selected.Staged); len(specs) > 0 && len(gone) > 0 {
		if err := r.writePaths(ctx, Literal(gone...), "reset", "--quiet"); err != nil {
			return err
		}
	}
	args := []string{"stash", "push", "--quiet"}
	if message != "" {
		args = append(args, "--message="+message)
	}
	if untracked {
		args = append(args, "--include-untracked")
	}
	_, err := r.write(ctx, withPaths(specs, args...)...)
	return err
}

// ApplyStash applies an entry and keeps it. A failure may leave conflicts.
func (r *Repo) ApplyStash(ctx context.Context, s Stash) error {
	_, err := r.write(ctx, "stash", "apply", "--quiet", s.SHA)
	return err
}

// DropStash removes an entry from the list.
func (r *Repo) DropStash(ctx context.Context, s Stash) error {
	_, err := r.write(ctx, "stash", "drop", "--quiet", "stash@{"+strconv.Itoa(s.Index)+"}")
	return err
}

// StoreStash lists the stash commit sha as the newest entry.
func (r *Repo) StoreStash(ctx context.Context, sha, message string) error {
	_, err := r.write(ctx, "stash", "store", "--quiet", "--message="+message, sha)
	return err
}

// IsStash reports whether git stash made c. An ordinary merge has two parents
// too, but its second is not a commit of the index on top of its first.
func (r *Repo) IsStash(ctx context.Context, c Commit) (bool, error) {
	if len(c.Parents) < 2 || len(c.Parents) > 3 {
		return false, nil
	}
	index, err := r.ReadCommit(ctx, c.Parents[1])
	return slices.Equal(index.Parents, c.Parents[:1]) && strings.HasPrefix(index.Summary, "index on "), err
}

// RemoveUntracked deletes those of the relative paths that are untracked files,
// with the folders that this leaves empty, and returns them.
func (r *Repo) RemoveUntracked(ctx context.Context, paths []string) ([]string, error) {
	paths, err := r.OutsideIndex(ctx, paths)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return r.firstNonFolder(path) != path })
	return paths, r.removeFiles(paths)
}
