package landing

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// keepUnused is how long a repository's stored checkout is kept after its last landing.
const keepUnused = 14 * 24 * time.Hour

// A checkout is the worktree in which a landing is joined and checked. It lies
// beside the agents' worktrees, so that programs behave in it as they do in those.
//
// Between landings it is moved to the state folder, where neither git nor a test
// runner finds it. So the next landing starts with the dependencies and build caches
// of the last. Only the leading landing may use it.
type checkout struct {
	*git.Repo
	session *sdk.Session
	stored  storage
	source  prepare.Source
	// ignored are the files that it gets from source, as a worktree does.
	ignored prepare.Files
	// contents is what its ignored files were made from. A stored checkout is used again only if that is the same.
	contents string
	// fresh says that it was made for this landing.
	fresh bool
}

// storage is the folder that holds a checkout between landings.
type storage string

func (s storage) files() string  { return filepath.Join(string(s), "files") }
func (s storage) gitDir() string { return filepath.Join(string(s), "git") }

// label is the file that has the checkout's contents, and then the name of its git folder. It is written last.
func (s storage) label() string { return filepath.Join(string(s), "label") }

// openCheckout returns the checkout, at the commit sha and with nothing
// uncommitted. The caller owns it until close.
func openCheckout(ctx context.Context, w *workspace.Workspace, source prepare.Source, sha string) (*checkout, error) {
	// Two users of one repository have a queue each, so they cannot share a checkout.
	name := git.LandingPrefix + store.Key(w.Session.StateDir)[:6]
	path, err := w.PathInWorktreesDir(name)
	if err != nil {
		return nil, err
	}
	ignored := source.Files(ctx)
	c := &checkout{
		session:  w.Session,
		source:   source,
		ignored:  ignored,
		stored:   storage(filepath.Join(w.Session.StateDir, "git", "landings", store.Key(w.CommonDir))),
		contents: path + "\n" + ignored.Fingerprint(),
	}
	err = c.place(ctx, path, sha)
	if err == nil && !c.fresh && c.ResetClean(ctx, sha) != nil {
		err = c.place(ctx, path, sha) // which now makes a new one
	}
	if err == nil && c.fresh {
		err = c.ResetClean(ctx, sha)
	}
	if err != nil {
		c.close(ctx, false)
		return nil, err
	}
	if c.fresh {
		ignored.CopyTo(ctx, c.Repo) // hooks may need them. What is missing is noted before each check
	}
	return c, nil
}

// place brings the stored checkout to path, or else makes an empty one there.
func (c *checkout) place(ctx context.Context, path, sha string) error {
	w, err := workspace.Manage(ctx, c.session)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := removeLeftovers(w, path); err != nil {
		return err
	}
	if err := w.KeepOutOfStatus(path); err != nil {
		return err
	}
	c.Repo = w.At(roots.Checkout{Path: path, CommonDir: w.CommonDir})
	// A landing whose plugin was killed leaves its claim, and its agent may still be running.
	if err := w.Claims.TakeOver(ctx, claims.Worktree(path)); err != nil {
		return err
	}
	c.fresh = !c.bringBack()
	if !c.fresh {
		return nil
	}
	if err := errors.Join(git.RemoveAll(string(c.stored)), git.RemoveAll(path)); err != nil {
		return err
	}
	if err := w.AddEmptyWorktree(ctx, path, sha); err != nil {
		return err
	}
	made := c.RepoAt(".")
	if made == nil {
		return sdk.Errorf(sdk.CodeIO, "the checkout %s is gone as soon as it was made", path)
	}
	c.Repo = made
	return nil
}

// removeLeftovers removes the checkout of a landing that was killed. It is not
// used again, since that landing's checks may still be running in it.
func removeLeftovers(w *workspace.Workspace, path string) error {
	for _, left := range w.All() {
		if left.Linked() && filepath.Base(left.Path) == filepath.Base(path) {
			if err := errors.Join(git.RemoveAll(left.GitDir), git.RemoveAll(left.Path)); err != nil {
				return err
			}
		}
	}
	return git.RemoveAll(path)
}

// bringBack moves the stored checkout into place, and reports whether there was one that fits.
func (c *checkout) bringBack() bool {
	label, _ := os.ReadFile(c.stored.label())
	gitDirName, fits := strings.CutPrefix(string(label), c.contents+"\n")
	if !fits || gitDirName == "" || os.Remove(c.stored.label()) != nil {
		return false
	}
	gitDir := filepath.Join(c.CommonDir, "worktrees", gitDirName)
	if move(c.stored.files(), c.Path) != nil || move(c.stored.gitDir(), gitDir) != nil {
		return false
	}
	c.GitDir = gitDir
	return true
}

// close takes the checkout out of the repository. It is stored if keep is set
// and the state folder is on the same file system, and otherwise deleted.
func (c *checkout) close(ctx context.Context, keep bool) {
	if c.Repo == nil {
		return
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	w, err := workspace.Manage(ctx, c.session)
	if err != nil {
		sdk.Logger(ctx).Warn("the landing's checkout stays until the next landing", "path", c.Path, "error", err)
		return
	}
	stored := keep && c.store() == nil
	err = errors.Join(git.RemoveAll(c.GitDir), w.Claims.Drop(ctx, claims.Worktree(c.Path)))
	w.Close()
	if !stored {
		err = errors.Join(err, git.RemoveAll(c.Path), git.RemoveAll(string(c.stored)))
	}
	if err != nil {
		sdk.Logger(ctx).Warn("the landing's checkout could not be removed", "path", c.Path, "error", err)
	}
	removeUnused(filepath.Dir(string(c.stored)))
}

func (c *checkout) store() error {
	if err := os.MkdirAll(string(c.stored), 0o700); err != nil {
		return err
	}
	if err := os.Rename(c.GitDir, c.stored.gitDir()); err != nil {
		return err
	}
	if err := os.Rename(c.Path, c.stored.files()); err != nil {
		return err
	}
	return os.WriteFile(c.stored.label(), []byte(c.contents+"\n"+filepath.Base(c.GitDir)), 0o600)
}

// removeUnused removes the stored checkouts of repositories where nothing lands any more.
func removeUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
			old := storage(filepath.Join(dir, entry.Name()))
			_ = os.Remove(old.label()) // first, so that nobody brings back a part of it
			_ = git.RemoveAll(string(old))
		}
	}
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}
