// Package history keeps, in the state folder, what is needed to undo each
// change that a file tool or a run made. Each checkout has a [Log] of its own,
// and a [View] reads those that bear on a path.
package history

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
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

// KindOf returns the Kind of an entry with the given mode.
func KindOf(mode fs.FileMode) Kind {
	switch mode.Type() {
	case 0:
		return File
	case fs.ModeSymlink:
		return Link
	case fs.ModeDir:
		return Folder
	}
	return Special
}

// A Sum is the SHA-256 of a file's content.
type Sum = [sha256.Size]byte

// A State is what is at a path.
type State struct {
	Kind Kind
	// Mode has the permission bits, and no type.
	Mode fs.FileMode
	// Size and Sum are a File's, and Target a Link's.
	Size   int64
	Sum    Sum
	Target string
	// Unread marks a File that was too large to read. It has no Sum, and is
	// known by its Size and the time at which it was Modified.
	Unread   bool
	Modified int64

	// Open returns a File's content. In a stored step it is nil for a large
	// After, which undoing does not need.
	Open func() (io.ReadCloser, error)
	// Stored says that the content is in the step's file, at Offset.
	Stored bool
	Offset int64
	// Blob, if it has an ID, is where git keeps the content.
	Blob GitBlob
}

// Holding returns the state of a file with the given content.
func Holding(mode fs.FileMode, content string) State {
	return State{
		Kind: File, Mode: mode, Size: int64(len(content)), Sum: sha256.Sum256([]byte(content)),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil },
	}
}

// Same reports whether s and other are alike. The modes of folders are not compared.
func (s State) Same(other State) bool {
	if s.Kind != other.Kind || s.Kind != File {
		return s.Kind == other.Kind && s.Target == other.Target
	}
	if s.Unread || other.Unread {
		return s.Mode == other.Mode && s.Size == other.Size && s.Modified == other.Modified
	}
	return s.Mode == other.Mode && s.Sum == other.Sum
}

// An Op changes Path from Before to After or, if To is set, renames it.
type Op struct {
	Path          string
	Before, After State

	To string
	// Moved describes what a small rename carried, by the suffix that follows
	// Path: "" for the entry itself, and "/a/b" for one inside it. It is empty for
	// a large one, whose size is then in Before.
	Moved map[string]State

	// Whole marks a deletion that moves Path, with all that it holds, into the
	// history. Before.Size counts all of it. Once the step is stored, Trash is the
	// place that it goes to.
	Whole bool
	Trash string
	// Inside counts the entries in a folder that is deleted Whole.
	Inside int

	// Settled says that Before was in place before any run that was in progress
	// began. So no such run can have planted it.
	Settled bool
}

// Inverse returns the op that undoes o, which is not Whole.
func (o Op) Inverse() Op {
	if o.To != "" {
		return Op{Path: o.To, To: o.Path, Moved: o.Moved, Before: o.Before}
	}
	return Op{Path: o.Path, Before: o.After, After: o.Before, Settled: o.Settled}
}

// SetsFolderMode reports whether o changes the mode of a folder.
func (o Op) SetsFolderMode() bool {
	return o.Before.Kind == Folder && o.After.Kind == Folder && o.Before.Mode != o.After.Mode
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
		if roots.Within(path, end) {
			return true
		}
		if !roots.Within(end, path) {
			return false
		}
		suffix := path[len(end):]
		if o.Whole {
			_, err := os.Lstat(o.Trash + suffix)
			return err == nil
		}
		_, carried := o.Moved[suffix]
		return carried || o.To != "" && len(o.Moved) == 0
	}
	return touches(o.Path) || o.To != "" && touches(o.To)
}

// A Step is all that one call or one run changed. Its paths are absolute and resolved.
type Step struct {
	ID   string
	Time time.Time
	Tool string
	// Summary is a few words on a run, such as its command.
	Summary string
	// Began is when a run began, in nanoseconds, and 0 for any other step.
	Began int64
	// OfProgram marks a run, and the undoing of one. Such a step may hold paths
	// that file tools cannot change, and those do not stop the rest being undone.
	OfProgram bool
	// Root is the session's, and Worktree the linked worktree that was changed, if any.
	Root, Worktree string
	// Ops are in the order in which they were applied.
	Ops []Op
}

// Touches reports whether the step changed path, or anything inside it.
func (s *Step) Touches(path string) bool {
	return slices.ContainsFunc(s.Ops, func(o Op) bool { return o.Touches(path) })
}

// Count returns the number of files, links and folders that the step changed.
func (s *Step) Count() int {
	count := len(s.Ops)
	for _, op := range s.Ops {
		count += op.Inside
	}
	return count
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
		case o.Before.Kind == Folder && o.After.Kind != Folder: // a folder is deleted after its content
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
		if o.Whole && !roots.Within(path, o.Path) {
			o = o.part(path)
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
