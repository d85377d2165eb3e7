package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// MainBranch returns the branch that the main checkout is on, or will return to, or "".
func (w *Workspace) MainBranch() string {
	main, ok := w.MainCheckout()
	if !ok {
		return ""
	}
	return cmp.Or(main.Branch(), w.At(main).DetachedFrom())
}

// IsTarget reports whether work lands on a branch: it is the main checkout's, or
// has one of the usual names of a trunk, which stays one while a person is on another branch.
func (w *Workspace) IsTarget(branch string) bool {
	return IsTrunk(branch) || branch != "" && branch == w.MainBranch()
}

// IsTrunk reports whether a branch has one of the usual names of a trunk.
func IsTrunk(branch string) bool { return branch == "main" || branch == "master" }

// OwnWorktrees returns the paths of the caller's linked worktrees.
func (w *Workspace) OwnWorktrees() ([]string, error) {
	var paths []string
	if home, _ := roots.FindCheckout(w.Session.Root); home.Linked() {
		paths = append(paths, home.Path)
	}
	all, err := w.Claims.All()
	for _, claim := range all {
		isWorktree := claim.Item == claims.Worktree(claim.Name)
		if !isWorktree || claim.Standing != claims.Mine || strings.HasPrefix(filepath.Base(claim.Name), git.LandingPrefix) {
			continue
		}
		if _, err := os.Lstat(claim.Name); err == nil && !slices.Contains(paths, claim.Name) {
			paths = append(paths, claim.Name)
		}
	}
	return paths, err
}

// Gated reports whether work must pass checks, or a review, to reach the branch that the checkout is on.
func (w *Workspace) Gated(ctx context.Context) (bool, error) {
	if Config.Get(w.Session.Settings).Review {
		return true, nil
	}
	checks, err := sdk.FindChecks(ctx, w.Session, w.Path)
	if err != nil || len(checks.Names) > 0 || checks.Fault != "" {
		return true, err
	}
	if len(checks.Files) == 0 {
		return false, nil
	}
	// The branch's own checks count, and an uncommitted edit may have taken them away.
	st, err := w.Status(ctx, git.Literal(checks.Files...)...)
	return err != nil || st.Dirty(), err
}
