package git

import (
	"context"
	"path/filepath"
)

// IgnoredUnder lists the ignored, untracked files at or below the relative paths.
func (r *Repo) IgnoredUnder(ctx context.Context, paths ...string) ([]string, error) {
	return r.others(ctx, Literal(paths...), "--ignored", "--exclude-standard")
}

// UntrackedUnder lists the untracked files that are not ignored, at or below the relative paths or anywhere.
func (r *Repo) UntrackedUnder(ctx context.Context, paths ...string) ([]string, error) {
	return r.others(ctx, Literal(paths...), "--exclude-standard")
}

// IgnoredMatching lists the ignored, untracked files that a file in .gitignore's
// syntax matches. Its patterns start at its own folder. A repository among them is
// listed by its folder, with a slash.
func (r *Repo) IgnoredMatching(ctx context.Context, patternFile string) ([]string, error) {
	dir, name := filepath.Split(patternFile)
	matching, err := r.others(ctx, Literal(filepath.Clean(dir)), "--ignored", "--exclude-per-directory="+name)
	if err != nil {
		return nil, err
	}
	return r.Ignored(ctx, matching)
}

func (r *Repo) others(ctx context.Context, specs []Pathspec, options ...string) ([]string, error) {
	out, err := r.read(ctx, withPaths(specs, append([]string{"ls-files", "--others", "-z"}, options...)...)...)
	return split(out, "\x00"), err
}

// IgnoredEntries lists the ignored, untracked files, and the folders that hold nothing else, each as a whole.
func (r *Repo) IgnoredEntries(ctx context.Context) ([]string, error) {
	return r.others(ctx, nil, "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
}
