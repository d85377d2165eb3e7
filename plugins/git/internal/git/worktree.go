package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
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

// LandingPrefix begins the folder name of the checkout in which git_land runs
// the checks. That one is lds's own, and is left out of every list.
const LandingPrefix = ".landing-"

// IsLanding reports whether the checkout is the one in which landings are checked.
func (r *Repo) IsLanding() bool { return strings.HasPrefix(filepath.Base(r.Path), LandingPrefix) }

// Checkouts returns the repository's checkouts: the main one, and then the others by path.
func (r *Repo) Checkouts() []roots.Checkout {
	linked := slices.DeleteFunc(r.All(), func(c roots.Checkout) bool {
		return !c.Linked() || strings.HasPrefix(filepath.Base(c.Path), LandingPrefix)
	})
	slices.SortFunc(linked, func(a, b roots.Checkout) int { return strings.Compare(a.Path, b.Path) })
	if main, ok := r.MainCheckout(); ok {
		return slices.Insert(linked, 0, main)
	}
	return linked
}

// MainCheckout returns the checkout that is no linked worktree. A bare repository has none.
func (r *Repo) MainCheckout() (roots.Checkout, bool) {
	if !r.Linked() {
		return r.Checkout, true
	}
	main, ok := roots.FindCheckout(filepath.Dir(r.CommonDir))
	return main, ok && main.GitDir == r.CommonDir
}

// Worktrees lists the Checkouts with their branches and commits. It does not use
// git worktree list, which fails while another worktree is being added or removed.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	var all []Worktree
	var heads strings.Builder
	for _, c := range r.Checkouts() {
		all = append(all, Worktree{Path: c.Path, Branch: c.Branch(), Linked: c.Linked()})
		if c.Linked() {
			heads.WriteString("worktrees/" + filepath.Base(c.GitDir) + "/HEAD\n")
		} else {
			heads.WriteString("main-worktree/HEAD\n")
		}
	}
	out, err := r.output(ctx, command{args: []string{"cat-file", "--batch-check=%(objectname)"}, stdin: heads.String()})
	for i, line := range split(out, "\n") {
		if i < len(all) && !strings.HasSuffix(line, " missing") {
			all[i].Head = line
		}
	}
	return all, err
}

// CheckedOut returns the path of the checkout that is on branch, or "".
func (r *Repo) CheckedOut(_ context.Context, branch string) (string, error) {
	if main, ok := r.MainCheckout(); ok && main.Branch() == branch {
		return main.Path, nil // the usual answer, which needs no list
	}
	for _, c := range r.All() {
		if c.Branch() == branch {
			return c.Path, nil
		}
	}
	return "", nil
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

// AddEmptyWorktree makes a worktree at the absolute path, with HEAD detached at
// the commit sha. It checks out no file, and runs no hook.
func (r *Repo) AddEmptyWorktree(ctx context.Context, path, sha string) error {
	_, err := r.write(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", "--", path, sha)
	return err
}

// CheckDeletable refuses a linked worktree that git would not remove: one that
// is locked, or whose folder is no longer that worktree.
func (r *Repo) CheckDeletable() error {
	if r.hasGitFile("locked") {
		return sdk.Errorf(CodeFailed, "the worktree %s is locked; the user can run git worktree unlock on it", r.Path)
	}
	if found, _ := roots.FindCheckout(r.Path); r.Exists(".") && found != r.Checkout {
		return sdk.Errorf(CodeFailed,
			"%s is no longer this repository's worktree, since its .git was changed; the user can run git worktree repair",
			r.Path)
	}
	return nil
}

// DeleteFiles deletes the folder of a linked worktree. Its .git goes last, so
// that what is left after a failure is still a worktree, and can be removed again.
func (r *Repo) DeleteFiles() error {
	entries, err := os.ReadDir(r.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		if err := RemoveAll(filepath.Join(r.Path, entry.Name())); err != nil {
			return err
		}
	}
	return RemoveAll(r.Path)
}

// ForgetWorktree removes git's record of the worktree at the absolute path, whose folder is gone.
func (r *Repo) ForgetWorktree(ctx context.Context, path string) error {
	// r's own folder may be the one that is gone.
	shared := r.At(roots.Checkout{Path: r.CommonDir})
	_, err := shared.run(
		ctx,
		command{args: []string{"worktree", "remove", "--", path}, env: []string{"GIT_DIR=" + r.CommonDir}},
	)
	return err
}

// RemoveAll is os.RemoveAll that also removes read-only folders, which some build tools leave.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// At returns the Repo of another checkout.
func (r *Repo) At(checkout roots.Checkout) *Repo { return Open(r.session, checkout) }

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
