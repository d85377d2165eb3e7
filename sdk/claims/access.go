package claims

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

// CheckWrite returns a not_owned error if the resolved path lies in a linked
// worktree that the caller may not write: another live owner's, or an
// unclaimed one that does not hold the session's root. It does not ask whether
// the path is inside the root.
func CheckWrite(s *sdk.Session, path string) error {
	// A submodule or another nested repository does not hide the worktree around it.
	for checkout := range roots.Enclosing(path) {
		if !checkout.Linked() {
			continue
		}
		claim, err := Open(s, checkout).Look(Worktree(checkout.Path))
		if err != nil {
			return err
		}
		if claim.Standing == Free && !roots.Within(checkout.Path, s.Root) {
			const message = "worktree not owned by this session: %s has no running owner. " +
				"If it is yours to work in, adopt it with git_adopt"
			return sdk.Errorf(sdk.CodeNotOwned, message, checkout.Path).WithDetails(claim.Item)
		}
		return claim.Refusal()
	}
	return nil
}

// ReadDir resolves the working_dir argument of a tool that only reads. It must
// be the session's root, or a checkout of the root's repository, or a folder
// inside either. Empty means the root, and a relative path starts there. It may also
// be the name of a worktree. If a folder has that name too, only the caller's own worktree comes first.
func ReadDir(s *sdk.Session, workingDir string) (string, error) {
	if workingDir == "" {
		return s.Root, nil
	}
	dir := roots.Real(roots.Abs(s.Root, workingDir))
	if worktree, ok := worktreeNamed(s, workingDir); ok {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || isOwnElsewhere(s, worktree) {
			dir = worktree.Path
		}
	}
	allowed := roots.Within(s.Root, dir)
	if checkout, ok := roots.FindCheckout(s.Root); ok && !allowed {
		_, allowed = checkout.Holding(dir)
	}
	if !allowed || roots.InGitDir(dir) {
		return "", sdk.Errorf(sdk.CodePathNotAllowed,
			"working_dir must be the session root (%s) or one of its git worktrees, not %s", s.Root, clip.Line(workingDir, 500))
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", sdk.Errorf(sdk.CodeNotFound,
			"working_dir %s is not an existing folder; git_worktree_list gives the worktrees", clip.Line(dir, 500))
	}
	return dir, nil
}

// worktreeNamed returns the only worktree whose folder has that name.
func worktreeNamed(s *sdk.Session, name string) (roots.Checkout, bool) {
	if name == "." || name != filepath.Base(name) {
		return roots.Checkout{}, false
	}
	checkout, ok := roots.FindCheckout(s.Root)
	if !ok {
		return roots.Checkout{}, false
	}
	named := slices.DeleteFunc(
		checkout.All(),
		func(c roots.Checkout) bool { return !c.Linked() || filepath.Base(c.Path) != name },
	)
	if len(named) != 1 {
		return roots.Checkout{}, false
	}
	return named[0], true
}

// isOwnElsewhere reports whether a worktree is the caller's, and is not the one that holds its root.
func isOwnElsewhere(s *sdk.Session, worktree roots.Checkout) bool {
	claim, err := Open(s, worktree).Look(Worktree(worktree.Path))
	return err == nil && claim.Standing == Mine && !roots.Within(worktree.Path, s.Root)
}

// WriteDir is [ReadDir] for a tool that writes or runs code there: the folder
// must also pass [CheckWrite].
func WriteDir(s *sdk.Session, workingDir string) (string, error) {
	dir, err := ReadDir(s, workingDir)
	if err != nil {
		return "", err
	}
	return dir, CheckWrite(s, dir)
}
