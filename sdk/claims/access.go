package claims

import (
	"cmp"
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
// inside either. Empty means the root, and a relative path starts there. If nothing
// is there, it may be the name of a worktree.
func ReadDir(s *sdk.Session, workingDir string) (string, error) {
	if workingDir == "" {
		return s.Root, nil
	}
	dir := roots.Real(roots.Abs(s.Root, workingDir))
	if _, err := os.Lstat(dir); err != nil {
		dir = cmp.Or(worktreeNamed(s, workingDir), dir)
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

// worktreeNamed returns the path of the only worktree whose folder has that name, or "".
func worktreeNamed(s *sdk.Session, name string) string {
	checkout, ok := roots.FindCheckout(s.Root)
	if !ok {
		return ""
	}
	named := slices.DeleteFunc(
		checkout.All(),
		func(c roots.Checkout) bool { return !c.Linked() || filepath.Base(c.Path) != name },
	)
	if len(named) != 1 {
		return ""
	}
	return named[0].Path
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
