// Package history keeps, in the state folder, what is needed to undo each
// change that a file tool made.
package history

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk/roots"
)

// Kind is the sort of thing at a path.
type Kind uint8

// The kinds. Their numbers are stored. A Special, such as a socket, can be
// deleted but not brought back.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Special
)

// A State is what is at a path.
type State struct {
	Kind Kind
	Mode fs.FileMode
	// Size and Sum are a File's, and Target a Link's.
	Size   int64
	Sum    [sha256.Size]byte
	Target string

	// Open returns a File's content. In a stored step it is nil for a large
	// After, which undoing does not need.
	Open func() (io.ReadCloser, error)
	// Stored says that the content is in the step's file, at Offset.
	Stored bool
	Offset int64
}

// Same reports whether s and other are alike in all that a step records.
func (s State) Same(other State) bool {
	return s.Kind == other.Kind && s.Sum == other.Sum && s.Target == other.Target &&
		(s.Kind != File || s.Mode == other.Mode)
}

// An Op changes Path from Before to After or, if To is set, renames it.
type Op struct {
	Path          string
	Before, After State

	To string
	// Moved holds what a rename carried, by the suffix that follows Path: "" for
	// the entry itself, and "/a/b" for one inside it.
	Moved map[string]State
}

// Inverse returns the op that undoes o.
func (o Op) Inverse() Op {
	if o.To != "" {
		return Op{Path: o.To, To: o.Path, Moved: o.Moved}
	}
	return Op{Path: o.Path, Before: o.After, After: o.Before}
}

// Action says what o did, in a word.
func (o Op) Action() string {
	switch {
	case o.To != "":
		return "moved"
	case o.Before.Kind == Absent:
		return "created"
	case o.After.Kind == Absent:
		return "deleted"
	}
	return "modified"
}

// Touches reports whether o changed path, or anything inside it.
func (o Op) Touches(path string) bool {
	touches := func(end string) bool {
		suffix, under := strings.CutPrefix(path, end)
		_, carried := o.Moved[suffix]
		return roots.Within(path, end) || under && carried
	}
	return touches(o.Path) || o.To != "" && touches(o.To)
}

// A Step is all that one call changed. Its paths are absolute and resolved.
type Step struct {
	ID   string
	Time time.Time
	Tool string
	// Root is the session's, and Worktree the linked worktree that was changed, if any.
	Root, Worktree string
	// Ops are in the order in which they were applied.
	Ops []Op
}

// Touches reports whether the step changed path, or anything inside it.
func (s *Step) Touches(path string) bool {
	return slices.ContainsFunc(s.Ops, func(o Op) bool { return o.Touches(path) })
}

// Concerns is Touches, except for a step in a worktree nested inside path,
// which is another agent's work.
func (s *Step) Concerns(path string) bool {
	return (s.Worktree == "" || roots.Within(s.Worktree, path)) && s.Touches(path)
}

// Main returns the op that best stands for what the step did to path, which it
// must touch, and the size that those files had before.
func (s *Step) Main(path string) (main Op, size int64) {
	rank := func(o Op) int {
		switch {
		case o.To != "":
			return 4
		case o.Before.Kind == Folder: // a folder is deleted after its content
			return 3
		case o.After.Kind != Folder:
			return 2
		}
		return 1
	}
	for _, o := range s.Ops {
		if !o.Touches(path) {
			continue
		}
		if main.Path == "" || rank(o) >= rank(main) {
			main = o
		}
		size += o.Before.Size
		for _, carried := range o.Moved {
			size += carried.Size
		}
	}
	return main, size
}
