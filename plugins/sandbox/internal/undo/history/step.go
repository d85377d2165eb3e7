// Package history keeps, in the state folder, what is needed to undo each
// change that a file tool or a run made. Each checkout has a [Log] of its own,
// and a [View] reads those that bear on a path.
//
// A Log follows a checkout that is renamed, and keeps at most 5,000 steps. A move, or an append to a large file,
// stores next to nothing.
package history

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/lds/lds/sdk/roots"
)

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

	// At is when the change was made, in nanoseconds. A run's step holds changes
	// from many times, and other steps can lie between them.
	At int64
}

// An OpKey is the same for the copies of one op that several compared runs share.
type OpKey struct {
	path          string
	at            int64
	before, after Kind
}

// Key returns o's OpKey.
func (o Op) Key() OpKey { return OpKey{o.Path, o.At, o.Before.Kind, o.After.Kind} }

// Inverse returns the op that undoes o, which is not Whole.
func (o Op) Inverse() Op {
	if o.To != "" {
		return Op{Path: o.To, To: o.Path, Moved: o.Moved, Before: o.Before, At: o.At}
	}
	return Op{Path: o.Path, Before: o.After, After: o.Before, At: o.At}
}

// SetsFolderMode reports whether o changes the mode of a folder.
func (o Op) SetsFolderMode() bool {
	return o.Before.Kind == Folder && o.After.Kind == Folder && o.Before.Mode != o.After.Mode
}

// SetsFileMode reports whether o changes only the mode of a file, whose content was not saved.
func (o Op) SetsFileMode() bool {
	return (o.Before.Prefix || o.After.Prefix) && o.Before.Kind == o.After.Kind &&
		o.Before.Size == o.After.Size && o.Before.Modified == o.After.Modified && o.Before.Mode != o.After.Mode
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
	// ID and Time are those of the step's last change.
	ID   string
	Time time.Time
	Tool string
	// Owner is the agent that made the step. It is empty for the operator.
	Owner string
	// Summary is a few words on a run, such as its command, and RunID the id of its log.
	Summary, RunID string
	// Began is when a run began, in nanoseconds, and 0 for any other step.
	Began int64
	// Compared marks a run whose changes were found by comparing the checkout before and after.
	// Unsure adds that any change may be a person's: it had not named its files, and took over [Instant].
	// Long adds that it lasted so long that some probably are.
	Compared, Unsure, Long bool
	// OfProgram marks a run, and the undoing of one. Such a step may hold paths
	// that file tools cannot change, and those do not stop the rest being undone.
	OfProgram bool
	// Root is the session's, and Worktree the linked worktree that was changed, if any.
	Root, Worktree string
	// Undoes are the steps that this one has taken back.
	Undoes []Undoing
	// Ops are in the order in which they were applied.
	Ops []Op
	// KeptIn is the folder with the Kept files of a step that is yet to be stored.
	KeptIn string
}

// Touches reports whether the step changed path, or anything inside it.
func (s *Step) Touches(path string) bool {
	return slices.ContainsFunc(s.Ops, func(o Op) bool { return o.Touches(path) })
}

// Instant is how long a compared run may take for its changes to count as its own. If undoing every quick
// command needed names, agents would always name everything, and so would pass over the doubt about a slow one.
const Instant = time.Second

// AnyTouches reports whether one of steps changed path, or anything inside it.
func AnyTouches(steps []*Step, path string) bool {
	return slices.ContainsFunc(steps, func(step *Step) bool { return step.Touches(path) })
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

// BelongsTo is Concerns for the top of a checkout. It is also true of what was
// changed from there in a place outside that a person had granted.
func (s *Step) BelongsTo(top string) bool {
	return s.Concerns(top) || s.Root == top && s.Worktree == ""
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

// Surrounds reports whether the step is of a compared run that began before the time nanos, and ended after it.
func (s *Step) Surrounds(nanos int64) bool {
	return s.Compared && s.Began < nanos && nanos < s.Time.UnixNano()
}

// First returns the time of the step's first change.
func (s *Step) First() int64 {
	return slices.MinFunc(s.Ops, func(a, b Op) int { return cmp.Compare(a.At, b.At) }).At
}

// LastAt returns the time of the step's last change to path, or to anything inside it.
func (s *Step) LastAt(path string) (last int64) {
	for _, op := range s.Ops {
		if op.At > last && op.Touches(path) {
			last = op.At
		}
	}
	return last
}
