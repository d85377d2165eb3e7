package git

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// CommitOptions describe a commit.
type CommitOptions struct {
	Message string
	// Amend replaces the last commit.
	Amend bool
	// Only commits just the relative Paths, and not the whole index.
	Only  bool
	Paths []string
}

// Commit makes a commit. Hooks and signing run as the user has set them up.
func (r *Repo) Commit(ctx context.Context, options CommitOptions) error {
	file, err := os.CreateTemp(r.GitDir, "lds-message-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(options.Message)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	args := []string{"commit", "--quiet", "--cleanup=whitespace", "--file=" + file.Name()}
	if options.Amend {
		args = append(args, "--amend", "--allow-empty")
	}
	if options.Only {
		args = append(args, "--only")
	}
	if len(options.Paths) > 0 {
		return r.writePaths(ctx, Literal(options.Paths...), args...)
	}
	_, err = r.write(ctx, args...)
	return err
}

// Merge merges the commit sha into HEAD: by a merge commit with that message,
// or by fast-forward alone. A failure may leave the merge in progress.
func (r *Repo) Merge(ctx context.Context, sha, message string, fastForward bool) (string, error) {
	how := "--no-ff"
	if fastForward {
		how = "--ff-only"
	}
	return r.write(ctx, "merge", how, "--commit", "--no-squash", "--no-edit", "--no-log", "--no-stat", "--no-autostash",
		"--no-overwrite-ignore", "--no-rerere-autoupdate", "--message="+message, sha)
}

// Overwritten returns the files outside the index, ignored ones too, that the
// changes from base to sha would overwrite.
func (r *Repo) Overwritten(ctx context.Context, base, sha string) ([]string, error) {
	added, err := r.names(ctx, Between(base, sha), "--diff-filter=A")
	if err != nil {
		return nil, err
	}
	return r.OutsideIndex(ctx, r.FilesAt(added))
}

// OutsideIndex returns those of the relative paths that the index does not have.
func (r *Repo) OutsideIndex(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := r.readEntries(ctx, paths...)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return len(index[path]) > 0 }), err
}

// LeftoverMarkers returns the staged files with a conflict marker that neither
// HEAD has, nor the commit that the operation, if there is one, is bringing in.
func (r *Repo) LeftoverMarkers(ctx context.Context, operation Operation) ([]string, error) {
	const marker = "-G^(<{7,}|>{7,})([[:space:]]|$)"
	files, err := r.names(ctx, IndexAgainst("HEAD"), marker, "--text", "--diff-filter=d")
	if err != nil || len(files) == 0 || operation == "" {
		return files, err
	}
	incoming := operation.stoppedAt()
	if operation == Revert {
		incoming += "^"
	}
	sha, err := r.lookUp(ctx, incoming)
	if err != nil || sha == "" {
		return files, err
	}
	theirs, err := r.names(ctx, IndexAgainst(sha), marker, "--text")
	return Among(files, theirs), err
}

// HasMarkers reports whether the file at the relative path has a line that begins a conflict.
func (r *Repo) HasMarkers(path string) bool {
	if info := r.lstat(path); info == nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(filepath.Join(r.Path, path))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	found, _ := regexp.MatchReader(`(?m)^<{7}`, bufio.NewReader(file))
	return found
}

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

// Cleanup returns a context for undoing a half-done change, which must happen
// even if the call has timed out or been cancelled.
func Cleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
}

// Without returns the paths that are not among others, in their order.
func Without(paths, others []string) []string {
	drop := make(map[string]bool, len(others))
	for _, path := range others {
		drop[path] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return drop[path] })
}

// Among returns the paths that are among others, in their order.
func Among(paths, others []string) []string { return Without(paths, Without(paths, others)) }
