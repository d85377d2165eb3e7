package survey

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// maxRemarks bounds the report of one sweep.
const maxRemarks = 20

// A sweep undoes what no backend can forbid: the making of a protected file,
// and the changing of a protected link.
type sweep struct {
	*Survey
	dir     *os.Root
	remarks []string
}

// Sweep looks the workspace over after the run, and returns what the agent should know.
func (v *Survey) Sweep() []string {
	v.tree.mu.Lock()
	defer v.tree.mu.Unlock()
	Permit(v.top, 0o500)
	dir, err := os.OpenRoot(v.top)
	if err != nil {
		return []string{fmt.Sprintf("could not look for new protected files: %v", err)}
	}
	defer func() { _ = dir.Close() }()
	s := &sweep{Survey: v, dir: dir}
	v.tree.refresh(v.began)
	s.visit(v.tree.root)
	for path, was := range v.kept {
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

func (s *sweep) visit(f *folder) {
	if f.worktree {
		if s.isKnownWorktree(f.path) {
			return
		}
		// It only looks like one, so what it holds has yet to be listed.
		for _, child := range f.children {
			s.tree.update(child, s.began)
		}
	}
	for _, m := range s.marks(f) {
		was, kept := s.kept[m.path]
		replaced := false
		if kept && was.target != "" {
			target, _ := os.Readlink(m.path)
			replaced = target != was.target
		} else if kept && m.isGit() {
			info, err := os.Lstat(m.path)
			replaced = err == nil && !os.SameFile(info, was.info)
		}
		if replaced || !kept && m.guard {
			s.setAside(m.path)
		}
	}
	for _, child := range f.children {
		_, kept := s.kept[child.path]
		wasSetAside := slices.ContainsFunc(f.marks, func(m mark) bool { return m.guard && m.path == child.path })
		if !kept && !wasSetAside {
			s.visit(child)
		}
	}
}

// isKnownWorktree reports whether the repository knows dir as a worktree. Confined
// code cannot make it so, but a git tool may have during the run.
func (s *sweep) isKnownWorktree(dir string) bool {
	repo, _ := roots.FindCheckout(s.top)
	checkout, ok := roots.FindCheckout(dir)
	return ok && checkout.Path == dir && repo.CommonDir == checkout.CommonDir && slices.Contains(repo.All(), checkout)
}

func (s *sweep) setAside(path string) {
	name := s.relative(path)
	aside := filepath.Join(filepath.Dir(name), fmt.Sprintf("set-aside.%.40s.%.8s", filepath.Base(name), rand.Text()))
	Permit(filepath.Dir(path), 0o700)
	if err := s.dir.Rename(name, aside); err != nil {
		s.remark("%q is protected, appeared during the run, and could not be set aside (%v); the user must check it",
			name, err)
		return
	}
	s.remark("%q is protected and appeared during the run, so it was set aside as %q", name, aside)
}

func (s *sweep) restore(path, target string) {
	name := s.relative(path)
	Permit(filepath.Dir(path), 0o700)
	if err := s.dir.Symlink(target, name); err != nil {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
