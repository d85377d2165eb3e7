package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Hidden returns those of paths whose files have bytes that a checkout of the
// index would not bring back, whatever git status says. A clean filter may strip
// them, line endings may be converted, or the file may be marked
// assume-unchanged or skip-worktree.
func (r *Repo) Hidden(ctx context.Context, paths []string) ([]string, error) {
	paths = r.RegularFiles(paths)
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := r.readEntries(ctx, paths...)
	if err != nil {
		return nil, err
	}
	suspects := map[string]string{} // the name that each file's bytes would have
	var order []string
	for _, path := range paths {
		if len(index[path]) != 1 {
			continue
		}
		staged := strings.Fields(index[path][0])[1]
		if actual := blobName(filepath.Join(r.Path, path), len(staged)); actual != staged {
			suspects[path], order = actual, append(order, path)
		}
	}
	if len(order) == 0 {
		return nil, nil
	}

	// Most such files, as under LFS or with CRLF, are just what git would write again.
	dir, err := os.MkdirTemp(r.GitDir, "lds-checkout-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"checkout-index", "--prefix=" + dir + "/", "-z", "--stdin"}
	_, _ = r.run(ctx, command{args: args, stdin: joinNUL(order)}) // a file that it cannot write counts as hidden
	return slices.DeleteFunc(order, func(path string) bool {
		actual := suspects[path]
		return actual != "" && actual == blobName(filepath.Join(dir, path), len(actual))
	}), ctx.Err()
}

// Converted returns those of paths whose files git would store as other bytes than they have.
func (r *Repo) Converted(ctx context.Context, paths []string) ([]string, error) {
	paths = r.RegularFiles(paths)
	stored, err := r.hashFiles(ctx, paths)
	var converted []string
	for i, sha := range stored {
		if sha != blobName(filepath.Join(r.Path, paths[i]), len(sha)) {
			converted = append(converted, paths[i])
		}
	}
	return converted, err
}

// RegularFiles returns those of the relative paths at which the working tree has a regular file.
func (r *Repo) RegularFiles(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info := r.lstat(path)
		return info == nil || !info.Mode().IsRegular()
	})
}

// blobName returns the object name, of that many digits, of a file's exact
// bytes, or "" if it cannot be read.
func blobName(path string, digits int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	hash := sha1.New()
	if digits == 2*sha256.Size {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", info.Size())
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Unchecked lists tracked files whose content git has not vouched for.
type Unchecked struct {
	// Paths are marked assume-unchanged or skip-worktree, or have been touched
	// since the index was written. A forced checkout may overwrite them.
	Paths []string
	// SkipWorktree are all that have that mark, with or without a file.
	SkipWorktree []string
}

// Unchecked looks among the files that specs select, or among all.
func (r *Repo) Unchecked(ctx context.Context, specs ...Pathspec) (Unchecked, error) {
	var found Unchecked
	tagged, err := r.read(ctx, withPaths(specs, "ls-files", "-v", "-z")...)
	if err != nil {
		return found, err
	}
	for _, record := range split(tagged, "\x00") {
		tag, path, _ := strings.Cut(record, " ")
		if tag == "S" || tag == "s" {
			found.SkipWorktree = append(found.SkipWorktree, path)
		}
		if tag != "H" && r.Exists(path) {
			found.Paths = append(found.Paths, path)
		}
	}
	touched, err := r.read(ctx, Unstaged().args(specs, "--name-only", "-z", "--ignore-submodules=all")...)
	found.Paths = Union(found.Paths, split(touched, "\x00"))
	return found, err
}
