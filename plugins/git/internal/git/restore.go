package git

import (
	"context"
)

// Reset moves HEAD to the commit sha. mode is soft, mixed or hard.
func (r *Repo) Reset(ctx context.Context, mode, sha string) error {
	_, err := r.write(ctx, "reset", "--quiet", "--no-recurse-submodules", "--"+mode, sha, "--")
	return err
}

// Restore gives files the content that they have in the commit or tree sha, and
// deletes tracked ones that it lacks. With index set, it does so there too.
func (r *Repo) Restore(ctx context.Context, sha string, specs []Pathspec, index bool) error {
	args := []string{"restore", "--quiet", "--no-recurse-submodules", "--source=" + sha, "--worktree"}
	if index {
		args = append(args, "--staged")
	}
	return r.writePaths(ctx, specs, args...)
}

// CheckOutPaths makes the index and the files at paths as the commit sha has
// them. Unlike Restore, it takes conflicts, and paths that neither side has.
func (r *Repo) CheckOutPaths(ctx context.Context, sha string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := r.writePaths(ctx, Literal(paths...), "reset", "--quiet", sha); err != nil {
		return err
	}
	after, err := r.readEntries(ctx)
	if err != nil {
		return err
	}
	var gone, present []string
	for _, path := range paths {
		if len(after[path]) > 0 {
			present = append(present, path)
		} else if info := r.lstat(path); info != nil && !info.IsDir() {
			gone = append(gone, path)
		}
	}
	if err := r.removeFiles(gone); err != nil || len(present) == 0 {
		return err
	}
	return r.writePaths(ctx, Literal(present...), "restore", "--quiet", "--no-recurse-submodules", "--worktree")
}
