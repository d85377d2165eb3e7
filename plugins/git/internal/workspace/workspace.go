// Package workspace decides which checkout a call may use, and keeps the calls
// of all lds processes from writing to it at once.
//
// There are two locks. A checkout's lock covers its files, index and HEAD, so
// that a slow hook in one worktree delays no other. The repository's lock covers
// what checkouts share: the lists of worktrees, branches and stashes. Whoever
// needs both takes the repository's first.
//
// A write waits 2 s for another git's index.lock. If git fails partway, or the call is killed, the
// files, the index and HEAD are put back, at once or before the next write, except what has changed
// since. A killed commit leaves its files staged. An operation whose step fails after git_continue
// can only be aborted.
package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A Workspace is a checkout as one call sees it.
type Workspace struct {
	*git.Repo
	Session *sdk.Session
	Claims  *claims.Registry

	unlocks []func()
	record  *writeRecord // of the checkout's lock
	// finishStep is set while a step of the undo history is being recorded.
	finishStep func() sdk.Changes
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
			return nil, sdk.Errorf(sdk.CodePathNotAllowed,
				"working_dir must be the session root (%s) or the top of one of its worktrees, not %s; see git_worktree_list",
				s.Root, dir)
		}
		repo = git.Open(s, checkout)
	}
	return &Workspace{Repo: repo, Claims: claims.Open(s, repo.Checkout), Session: s}, nil
}

// Write opens a checkout for change, and holds its lock until Close. Neither
// it nor its branch belongs to another live owner, and any operation that is
// in progress there is the caller's.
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

// Close ends the step that is being recorded, and frees the locks.
func (w *Workspace) Close() {
	w.endStep()
	for _, unlock := range slices.Backward(w.unlocks) {
		unlock()
	}
	w.unlocks = nil
}

func (w *Workspace) lockRepository(ctx context.Context) error {
	_, err := w.lock(ctx, w.stateFile(w.CommonDir, ".repository.lock"), w.CommonDir, "packed-refs.lock", "config.lock",
		"refs/stash.lock")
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
	if err := w.RefuseForeign(claims.Branch(w.Branch())); err != nil {
		return err
	}
	if err := w.AwaitIndex(ctx); err != nil {
		return err
	}
	if err := w.refuseOthersOperation(ctx); err != nil {
		return err
	}
	return prepare.Hooks(ctx, w.Session, w.Repo)
}

func (w *Workspace) holdCheckout(ctx context.Context) (err error) {
	w.record, err = w.lock(ctx, w.checkoutLockPath(), w.GitDir, "*.lock")
	return err
}

func (w *Workspace) checkoutLockPath() string { return w.stateFile(w.GitDir, ".checkout.lock") }

func (w *Workspace) stateFile(about, suffix string) string {
	return filepath.Join(w.Session.StateDir, "git", store.Key(about)+suffix)
}
