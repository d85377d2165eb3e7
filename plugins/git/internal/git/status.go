package git

import (
	"context"
	"slices"
)

// A Change is a file that differs between two states.
type Change struct {
	Path string `json:"path"`
	// Kind is new, modified, deleted, renamed, typechange or conflicted.
	Kind string `json:"kind"`
	// OldPath is where a renamed file was.
	OldPath string `json:"old_path,omitempty"`
}

// The kinds of Change that callers tell apart.
const (
	Deleted    = "deleted"
	Conflicted = "conflicted"
)

// Status is how a checkout differs from its HEAD.
type Status struct {
	// Branch is empty if HEAD is detached, and Head before the first commit.
	Branch, Head string
	// Upstream is the branch that Branch tracks. Only StatusWithLines counts the commits Ahead and Behind it.
	Upstream      string
	Ahead, Behind int
	// Staged compares the index with HEAD, and holds the conflicts. Unstaged
	// compares the working tree with the index.
	Staged, Unstaged []Change
	// Untracked holds files. Nested holds the untracked repositories, which
	// git does not look into; each ends with a slash.
	Untracked, Nested []string
	// Submodules says more about those among Unstaged.
	Submodules []Submodule
	// Entries is the number of lines that git status --short would print.
	Entries int
	// Lines are those lines. Only StatusWithLines keeps them.
	Lines []StatusLine
}

// A StatusLine is a line of git status --short.
type StatusLine struct{ Letters, Path, OldPath string }

// Clean reports whether there is nothing to commit, not even an untracked file.
func (s *Status) Clean() bool { return s.Entries == 0 }

// Dirty reports whether a tracked file has changed.
func (s *Status) Dirty() bool { return len(s.Staged)+len(s.Unstaged) > 0 }

// Conflicts returns the paths that are unmerged.
func (s *Status) Conflicts() []string {
	var paths []string
	for _, c := range s.Staged {
		if c.Kind == Conflicted {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// Changed returns the paths of the tracked files that have changed.
func (s *Status) Changed() []string { return Paths(s.Staged, s.Unstaged) }

// Edited is Changed without the submodules whose checkouts alone differ. git
// moves a submodule's pointer and never touches its files, so those are in no command's way.
func (s *Status) Edited() []string {
	return Union(Paths(s.Staged), Without(Paths(s.Unstaged), s.SubmodulePaths()))
}

// Only returns the status of just those files. Its Entries are not exact, but are zero if it is clean.
func (s *Status) Only(paths []string) *Status {
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[path] = true
	}
	outside := func(c Change) bool { return !wanted[c.Path] && !wanted[c.OldPath] }
	only := &Status{
		Branch: s.Branch, Head: s.Head,
		Staged:     slices.DeleteFunc(slices.Clone(s.Staged), outside),
		Unstaged:   slices.DeleteFunc(slices.Clone(s.Unstaged), outside),
		Untracked:  Among(s.Untracked, paths),
		Submodules: slices.DeleteFunc(slices.Clone(s.Submodules), func(m Submodule) bool { return !wanted[m.Path] }),
	}
	only.Entries = len(only.Staged) + len(only.Unstaged) + len(only.Untracked)
	return only
}

// Gone returns the paths that the changes delete, or rename away.
func Gone(changes ...[]Change) []string {
	var paths []string
	for _, c := range slices.Concat(changes...) {
		if c.Kind == Deleted {
			paths = append(paths, c.Path)
		} else if c.OldPath != "" {
			paths = append(paths, c.OldPath)
		}
	}
	return paths
}

// Paths returns every path that the changes touch, sorted, and each once.
func Paths(changes ...[]Change) []string {
	var paths []string
	for _, c := range slices.Concat(changes...) {
		paths = append(paths, c.Path)
		if c.OldPath != "" {
			paths = append(paths, c.OldPath)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Status reads the status of the files that specs select, or of all, with one
// run of git.
func (r *Repo) Status(ctx context.Context, specs ...Pathspec) (*Status, error) {
	out, err := r.read(ctx, withPaths(specs, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--find-renames", "--ignore-submodules=none")...)
	if err != nil {
		return nil, err
	}
	return parseStatus(out), nil
}

// StatusWithLines is Status with the lines that git status -sb shows, in which a
// folder with no tracked file is one line. It runs git a second time only to list the files of such folders.
func (r *Repo) StatusWithLines(ctx context.Context) (*Status, error) {
	show := func(untracked string) (string, error) {
		return r.read(ctx, "status", "--porcelain=v2", "-z", "--branch", "--ahead-behind",
			"--untracked-files="+untracked, "--find-renames", "--ignore-submodules=none")
	}
	out, err := show("normal")
	if err != nil {
		return nil, err
	}
	s, lines := parseStatus(out), parseStatusLines(out)
	if len(s.Nested) > 0 {
		if out, err = show("all"); err != nil {
			return nil, err
		}
		s = parseStatus(out)
	}
	s.Lines = lines
	return s, nil
}
