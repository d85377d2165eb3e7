package confine

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/host/internal/core/stamp"
	"github.com/lds/lds/sdk/roots"
)

// maxRemarks bounds the report of one sweep.
const maxRemarks = 20

// A sweep undoes what no backend can forbid: the making of a protected file,
// and the changing of a protected link.
type sweep struct {
	*survey
	root    *os.Root
	remarks []string
}

// sweep looks the workspace over after the run, and returns what the agent should know.
func (v *survey) sweep() []string {
	if v.top == "" {
		return nil
	}
	permit(v.top, 0o500)
	root, err := os.OpenRoot(v.top)
	if err != nil {
		return []string{fmt.Sprintf("could not look for new protected files: %v", err)}
	}
	defer func() { _ = root.Close() }()
	s := &sweep{survey: v, root: root}
	s.visit(v.top)
	for path, was := range v.guarded {
		if was.target != "" && !exists(path) {
			s.restore(path, was.target)
		} else if was.info != nil && was.info.Mode().IsRegular() && !unchanged(path, was.info) {
			s.remark("%q is protected, and changed during the run; the user should check it", s.relative(path))
		}
	}
	if more := len(s.remarks) - maxRemarks; more > 0 {
		return append(s.remarks[:maxRemarks], fmt.Sprintf("and %d more", more))
	}
	return s.remarks
}

func (s *sweep) visit(dir string) {
	was, known := s.folders[dir]
	entries, now := was.entries, stamp.Of(dir)
	changed := !known || now != was.stamp || now.ChangedSince(s.began)
	if changed {
		permit(dir, 0o500) // so that nothing can be hidden by a mode
		if entries, _ = os.ReadDir(dir); dir != s.top && slices.ContainsFunc(entries, isGit) && s.isWorktree(dir) {
			return
		}
	}
	for _, entry := range entries {
		if !changed && !entry.IsDir() {
			continue
		}
		path := dir + "/" + entry.Name()
		switch was, kept := s.guarded[path]; {
		case kept && was.target != "":
			if target, _ := os.Readlink(path); target != was.target {
				s.setAside(path)
			}
		case kept && isGit(entry):
			if info, err := entry.Info(); err == nil && !os.SameFile(info, was.info) {
				s.setAside(path)
			}
		case kept:
		case changed && s.guards(path, entry):
			s.setAside(path)
		case entry.IsDir():
			s.visit(path)
		}
	}
}

// isWorktree reports whether the repository knows dir as a worktree. Confined
// code cannot make it so, but a git tool may have during the run.
func (s *sweep) isWorktree(dir string) bool {
	repo, _ := roots.FindCheckout(s.top)
	checkout, ok := roots.FindCheckout(dir)
	return ok && checkout.Path == dir && repo.CommonDir == checkout.CommonDir && slices.Contains(repo.All(), checkout)
}

// permit adds bits to the mode of a folder.
func permit(dir string, bits fs.FileMode) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&bits != bits {
		_ = os.Chmod(dir, info.Mode()|bits)
	}
}

func (s *sweep) setAside(path string) {
	name := s.relative(path)
	aside := filepath.Join(filepath.Dir(name), fmt.Sprintf("set-aside.%.40s.%.8s", filepath.Base(name), rand.Text()))
	permit(filepath.Dir(path), 0o700)
	if err := s.root.Rename(name, aside); err != nil {
		s.remark(
			"%q is protected, appeared during the run, and could not be set aside (%v); the user must check it",
			name,
			err,
		)
		return
	}
	s.remark("%q is protected and appeared during the run, so it was set aside as %q", name, aside)
}

func (s *sweep) restore(path, target string) {
	name := s.relative(path)
	permit(filepath.Dir(path), 0o700)
	if err := s.root.Symlink(target, name); err != nil {
		s.remark("the protected link %q was removed during the run; the user should check it", name)
		return
	}
	s.remark("the protected link %q was put back", name)
}

func (s *sweep) relative(path string) string { return path[len(s.top)+1:] }

func (s *sweep) remark(format string, args ...any) {
	s.remarks = append(s.remarks, fmt.Sprintf(format, args...))
}

func unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(now, was) && now.ModTime().Equal(was.ModTime()) && now.Size() == was.Size()
}
