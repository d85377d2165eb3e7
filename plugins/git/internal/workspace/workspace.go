// Package workspace decides which checkout a call may use, and keeps the calls
// of all lds processes from writing to it at once.
//
// There are two locks. A checkout's lock covers its files, index and HEAD, so
// that a slow hook in one worktree delays no other. The repository's lock covers
// what checkouts share: the lists of worktrees, branches and stashes. Whoever
// needs both takes the repository's first.
package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Workspace is a checkout as one call sees it.
type Workspace struct {
	*git.Repo
	Session *sdk.Session
	Claims  *claims.Book

	unlocks []func()
	tenure  *tenure // of the checkout's lock
}

// Read opens the checkout that workingDir names: the session's root, which is
// the default, or the top of another checkout of its repository. It runs no
// program and takes no lock.
func Read(s *sdk.Session, workingDir string) (*Workspace, error) {
	repo, err := git.Find(s, s.Root)
	if err != nil {
		return nil, err
	}
	dir, err := claims.ReadDir(s, workingDir)
	if err != nil {
		return nil, err
	}
	if dir != s.Root {
		checkout, _ := roots.FindCheckout(dir)
		if checkout.Path != dir || !slices.Contains(repo.All(), checkout) {
			return nil, sdk.Errorf(
				sdk.CodePathNotAllowed,
				"working_dir must be the session root (%s) or the top of one of its worktrees, not %s; see git_worktree_list",
				s.Root,
				dir,
			)
		}
		repo = git.Open(s, checkout)
	}
	return &Workspace{Repo: repo, Claims: claims.Open(s, repo.Checkout), Session: s}, nil
}

// Write opens a checkout for change, and holds its lock until Close. Neither
// it nor its branch belongs to another live owner.
func Write(ctx context.Context, s *sdk.Session, workingDir string) (*Workspace, error) {
	return open(ctx, s, workingDir, (*Workspace).lockCheckout)
}

// WriteShared is Write with the repository's lock as well.
func WriteShared(ctx context.Context, s *sdk.Session, workingDir string) (*Workspace, error) {
	return open(ctx, s, workingDir, (*Workspace).lockRepository, (*Workspace).lockCheckout)
}

// Manage opens the root's checkout, whoever owns it, and holds the repository's
// lock until Close. It is for changes that touch none of its files.
func Manage(ctx context.Context, s *sdk.Session) (*Workspace, error) {
	return open(ctx, s, "", (*Workspace).lockRepository)
}

func open(
	ctx context.Context,
	s *sdk.Session,
	workingDir string,
	steps ...func(*Workspace, context.Context) error,
) (*Workspace, error) {
	w, err := Read(s, workingDir)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := step(w, ctx); err != nil {
			w.Close()
			return nil, err
		}
	}
	return w, nil
}

// Close frees the locks.
func (w *Workspace) Close() {
	for _, unlock := range slices.Backward(w.unlocks) {
		unlock()
	}
	w.unlocks = nil
}

func (w *Workspace) lockRepository(ctx context.Context) error {
	_, err := w.lock(
		ctx,
		w.stateFile(w.CommonDir, ".repository.lock"),
		w.CommonDir,
		"packed-refs.lock",
		"config.lock",
		"refs/stash.lock",
	)
	return err
}

func (w *Workspace) lockCheckout(ctx context.Context) error {
	// The first check spares a wait for a refusal. The second is the one that counts.
	if err := claims.CheckWrite(w.Session, w.Path); err != nil {
		return err
	}
	if err := w.holdCheckout(ctx); err != nil {
		return err
	}
	if err := claims.CheckWrite(w.Session, w.Path); err != nil {
		return err
	}
	branch, err := w.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	return w.RefuseForeign(claims.Branch(branch))
}

func (w *Workspace) holdCheckout(ctx context.Context) (err error) {
	w.tenure, err = w.lock(ctx, w.stateFile(w.GitDir, ".checkout.lock"), w.GitDir, "*.lock", "lds-*")
	return err
}

func (w *Workspace) stateFile(about, suffix string) string {
	return filepath.Join(w.Session.StateDir, "git", store.Key(about)+suffix)
}

// An Applied records the last stash entry that was applied to a checkout.
type Applied struct {
	SHA string `json:"sha"`
	// Head is the commit that it was applied on.
	Head      string   `json:"head"`
	Tracked   []string `json:"tracked"`
	Untracked []string `json:"untracked"`
}

// Applied returns the file of that record, which the checkout's lock guards.
func (w *Workspace) Applied() store.File[Applied] {
	return store.File[Applied]{Path: w.stateFile(w.GitDir, ".applied.json"), Version: 1}
}

// Confine returns the relative form of paths that a tool will change. Where
// the session's root is a folder inside its checkout, they must lie in that
// folder, and none at all means that folder.
func (w *Workspace) Confine(paths []string) ([]string, error) {
	home, _ := roots.FindCheckout(w.Session.Root)
	scope, err := filepath.Rel(home.Path, w.Session.Root)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 && scope != "." {
		return []string{scope}, nil
	}
	relative := make([]string, len(paths))
	for i, path := range paths {
		if relative[i], err = w.Relative(path); err != nil {
			return nil, err
		}
		if scope != "." && !roots.Within(scope, relative[i]) {
			return nil, sdk.Errorf(
				sdk.CodePathNotAllowed,
				"%s is outside the session root; paths start at %s, so they must begin with %s/",
				path,
				w.Path,
				scope,
			)
		}
	}
	return relative, nil
}
