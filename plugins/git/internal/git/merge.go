package git

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"regexp"
)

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
