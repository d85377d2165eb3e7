package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// Settings is the [git] table of config.toml.
type Settings struct {
	AllowPush bool `json:"allow_push,omitempty"`
	// Review makes each landing wait for a person's yes.
	Review       bool   `json:"review,omitempty"`
	WorktreesDir string `json:"worktrees_dir,omitempty"`
}

// Config reads the Settings.
var Config = sdk.NewTable[Settings]("git")

// WorktreesDir returns the resolved folder in which new worktrees are made.
func (w *Workspace) WorktreesDir() string { return roots.Real(w.worktreesDirAsSet()) }

func (w *Workspace) worktreesDirAsSet() string {
	dir := cmp.Or(os.Getenv("LDS_WORKTREES_DIR"), Config.Get(w.Session.Settings).WorktreesDir)
	if dir == "" && w.Session.Profile == sdk.ProfileCode {
		dir = w.outsideDir()
	}
	return roots.Abs(w.Session.Root, cmp.Or(dir, ".worktrees"))
}

// outsideDir returns this repository's folder among the user's data, where
// nothing that walks the project finds the worktrees.
func (w *Workspace) outsideDir() string {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		data = "~/.local/share"
	}
	project := filepath.Base(strings.TrimSuffix(w.CommonDir, ".git"))
	return filepath.Join(data, "lds", "worktrees", project+"-"+store.Key(w.CommonDir)[:6])
}

// NewWorktreePath returns the unused path for a worktree of that name.
func (w *Workspace) NewWorktreePath(name string) (string, error) {
	if name == "" || len(name) > 200 || name[0] == '.' || name[0] == '-' || strings.ContainsAny(name, `/\`) ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument,
			"%q cannot name a worktree; use one short folder name that begins with neither a dot nor a dash",
			clip.Line(name, 100))
	}
	path, err := w.PathInWorktreesDir(name)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", sdk.Errorf(sdk.CodeAlreadyExists,
			"worktree already exists: %s; choose another name or, if its agent has stopped, adopt it with git_adopt",
			path)
	}
	return path, claims.CheckWrite(w.Session, filepath.Dir(path))
}

// PathInWorktreesDir returns the path of a folder there, unless worktrees cannot be made there.
func (w *Workspace) PathInWorktreesDir(name string) (string, error) {
	asSet, root := w.worktreesDirAsSet(), w.Session.Root
	dir := roots.Real(asSet)
	path := filepath.Join(dir, name)
	// The operator may choose a folder anywhere. A symlink in the project may not.
	escapes := roots.Within(root, asSet) && (!roots.Within(root, dir) || roots.InGitDir(dir) && !roots.InGitDir(asSet))
	if escapes || roots.HoldsReserved(w.Session, path) {
		return "", sdk.Errorf(sdk.CodePathNotAllowed,
			"worktrees cannot be made in %s; the operator can choose a folder with [git] worktrees_dir", dir)
	}
	return path, nil
}

// KeepOutOfStatus makes git ignore a path in the worktrees folder. The caller holds the repository's lock.
func (w *Workspace) KeepOutOfStatus(path string) error {
	if dir := filepath.Dir(path); dir != w.Session.Root {
		return w.Exclude(dir)
	}
	return w.Exclude(path)
}

// FindWorktree returns the linked worktree with that path or folder name.
func (w *Workspace) FindWorktree(name string) (roots.Checkout, error) {
	for _, base := range []string{w.WorktreesDir(), w.Session.Root} {
		if found, ok := w.linked(roots.Real(roots.Abs(base, name))); ok && name != "" {
			return found, nil
		}
	}
	var named []roots.Checkout
	for _, c := range w.Checkouts() {
		if c.Linked() && filepath.Base(c.Path) == name {
			named = append(named, c)
		}
	}
	switch len(named) {
	case 0:
		return roots.Checkout{}, sdk.Errorf(sdk.CodeNotFound, "there is no worktree %q; see git_worktree_list",
			clip.Line(name, 200))
	case 1:
		return named[0], nil
	}
	return roots.Checkout{}, sdk.Errorf(sdk.CodeInvalidArgument,
		"several worktrees are named %q; give a path from git_worktree_list", name)
}

func (w *Workspace) linked(path string) (roots.Checkout, bool) {
	for _, c := range w.Checkouts() {
		if c.Linked() && c.Path == path {
			return c, true
		}
	}
	return roots.Checkout{}, false
}

// Enter takes the lock of another checkout too, until w is closed, and returns its Repo.
func (w *Workspace) Enter(ctx context.Context, c roots.Checkout) (*git.Repo, error) {
	other := &Workspace{Repo: git.Open(w.Session, c), Session: w.Session}
	w.unlocks = append(w.unlocks, other.Close)
	return other.Repo, other.holdCheckout(ctx)
}

// TradeLocksForRepository frees the locks of checkouts, and then takes the repository's until w is closed.
func (w *Workspace) TradeLocksForRepository(ctx context.Context) error {
	w.Close()
	return w.lockRepository(ctx)
}

// Other returns the checkout at the top folder dir, for reading.
func (w *Workspace) Other(dir string) *Workspace {
	checkout, _ := roots.FindCheckout(dir)
	return &Workspace{Repo: w.At(checkout), Session: w.Session, Claims: w.Claims}
}
