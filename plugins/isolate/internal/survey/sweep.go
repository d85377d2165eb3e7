package survey

import (
	"io/fs"
	"os"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// An Event is what has happened to a protected file during a run.
type Event string

// The events.
const (
	Appeared Event = "appeared"
	Changed  Event = "changed"
)

// A Finding is a protected file that is not as it was before the run.
type Finding struct {
	// Path is relative to the workspace.
	Path  string
	Event Event
}

// A sweep reports what no mount can forbid: a new protected file, and a changed
// protected link. It cannot tell who did that, so it moves nothing. Where the
// recorder can listen to a run, that has refused the run's own attempts.
type sweep struct {
	*Survey
	findings []Finding
}

// Sweep looks the workspace over after the run, and returns what the agent should know.
func (v *Survey) Sweep() []Finding {
	v.tree.mu.Lock()
	defer v.tree.mu.Unlock()
	Permit(v.top, 0o500)
	s := &sweep{Survey: v}
	v.tree.refresh(v.began)
	if v.tree.version != v.version {
		s.visit(v.tree.root)
	}
	for path, was := range v.kept {
		isGone := was.target != "" && !exists(path)
		if isGone || was.info != nil && was.info.Mode().IsRegular() && !unchanged(path, was.info) {
			s.report(path, Changed)
		}
	}
	return s.findings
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
			s.report(m.path, Changed)
		} else if !kept && m.guard {
			s.report(m.path, Appeared)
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

func (s *sweep) report(path string, event Event) {
	s.findings = append(s.findings, Finding{Path: path[len(s.top)+1:], Event: event})
}

func unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(now, was) && now.ModTime().Equal(was.ModTime()) && now.Size() == was.Size()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
