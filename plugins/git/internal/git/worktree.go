package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Worktree is a checkout as git lists it.
type Worktree struct {
	// Path has its symlinks resolved.
	Path string
	// Head is empty before the first commit, and Branch if HEAD is detached.
	Head, Branch string
	// Linked is false for the main checkout.
	Linked bool
}

// Worktrees lists the repository's checkouts, the main one first.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := r.read(ctx, "worktree", "list", "--porcelain", "-z")
	var all []Worktree
	for i, record := range split(out, "\x00\x00") {
		w := Worktree{Linked: i > 0}
		for field := range strings.SplitSeq(record, "\x00") {
			switch key, value, _ := strings.Cut(field, " "); {
			case key == "worktree":
				w.Path = roots.Real(value)
			case key == "HEAD" && strings.Trim(value, "0") != "":
				w.Head = value
			case key == "branch":
				w.Branch = shortRef(value)
			case key == "bare":
				w.Path = ""
			}
		}
		// git lists a submodule, or a checkout with a separate git folder, by that folder.
		if w.Path == r.CommonDir && !r.Linked() {
			w.Path = r.Path
		}
		if w.Path != "" {
			all = append(all, w)
		}
	}
	return all, err
}

// CheckedOut returns the path of the checkout that is on branch, or "".
func (r *Repo) CheckedOut(ctx context.Context, branch string) (string, error) {
	all, err := r.Worktrees(ctx)
	for _, w := range all {
		if w.Branch == branch {
			return w.Path, nil
		}
	}
	return "", err
}

// AddWorktree checks branch out at the absolute path. If start is not empty,
// the branch is made there: at a sha, or at a remote-tracking ref, which it tracks.
func (r *Repo) AddWorktree(ctx context.Context, path, branch, start string) error {
	args := []string{"worktree", "add", "--quiet"}
	if strings.HasPrefix(start, remotesPrefix) {
		args = append(args, "--track")
	}
	if start == "" {
		args = append(args, "--", path, branch)
	} else {
		args = append(args, "-b", branch, "--", path, start)
	}
	_, err := r.write(ctx, args...)
	return err
}

// RemoveWorktree deletes the linked worktree at the absolute path.
func (r *Repo) RemoveWorktree(ctx context.Context, path string, force bool) error {
	args := []string{"worktree", "remove"}
	if force {
		args = append(args, "--force")
	}
	_, err := r.write(ctx, append(args, "--", path)...)
	return err
}

// Submodules lists the submodules that are checked out.
func (r *Repo) Submodules(ctx context.Context) ([]string, error) {
	out, err := r.read(ctx, "ls-files", "--stage", "-z")
	var paths []string
	for _, entry := range split(out, "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") && r.Exists(path+"/.git") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Exclude keeps the resolved folder dir out of status, through the
// repository's exclude file. It does nothing for a folder outside every checkout.
func (r *Repo) Exclude(dir string) error {
	checkout, ok := r.Holding(filepath.Dir(dir))
	if !ok {
		return nil
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	pattern := escape.Replace(filepath.ToSlash(dir[len(checkout.Path):])) + "/"

	path := roots.Real(filepath.Join(r.CommonDir, "info", "exclude"))
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(text) {
		if string(bytes.TrimSpace(line)) == pattern {
			return nil
		}
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return store.WriteFile(path, append(text, pattern+"\n"...), 0o644)
}
