package survey

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// maxRemarks bounds the report of one sweep.
const maxRemarks = 20

// A sweep reports what no mount can forbid: a new protected file, and a changed
// protected link. It cannot tell who did that, so it moves nothing. Where the
// recorder can listen to a run, that has refused the run's own attempts.
type sweep struct {
	*Survey
	remarks []string
}

// Sweep looks the workspace over after the run, and returns what the agent should know.
func (v *Survey) Sweep() []string {
	v.tree.mu.Lock()
	defer v.tree.mu.Unlock()
	Permit(v.top, 0o500)
	s := &sweep{Survey: v}
	v.tree.refresh(v.began)
	s.visit(v.tree.root)
	for path, was := range v.kept {
		isGone := was.target != "" && !exists(path)
		if isGone || was.info != nil && was.info.Mode().IsRegular() && !unchanged(path, was.info) {
			s.report(path, "changed")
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
		if replaced {
			s.report(m.path, "changed")
		} else if !kept && m.guard {
			s.report(m.path, "appeared")
		}
	}
	for _, child := range f.children {
		_, kept := s.kept[child.path]
		wasReported := slices.ContainsFunc(f.marks, func(m mark) bool { return m.guard && m.path == child.path })
		if !kept && !wasReported {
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

func (s *sweep) report(path, event string) {
	const remark = "%q is protected, and %s during the run; unless the user did that, they should check it"
	s.remarks = append(s.remarks, fmt.Sprintf(remark, path[len(s.top)+1:], event))
}

func unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(now, was) && now.ModTime().Equal(was.ModTime()) && now.Size() == was.Size()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// WithoutNewRepositories drops the remarks of a sweep about a .git that has appeared, and about the files beside it.
func WithoutNewRepositories(remarks []string) []string {
	const appeared = `" is protected, and appeared `
	var folders []string
	for _, remark := range remarks {
		if folder, _, found := strings.Cut(remark, "/.git"+appeared); found {
			folders = append(folders, folder+"/")
		}
	}
	return slices.DeleteFunc(remarks, func(remark string) bool {
		isInside := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(remark, folder) })
		return strings.Contains(remark, ".git"+appeared) || isInside && strings.Contains(remark, appeared)
	})
}
