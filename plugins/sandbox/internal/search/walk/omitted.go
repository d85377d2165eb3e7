package walk

import (
	"fmt"
	"strings"

	"github.com/lds/lds/sdk/clip"
)

// maxNamed is how many paths of one kind a note names.
const maxNamed = 5

// A Sample counts paths, and keeps the first few.
type Sample struct {
	Count int
	first []string
}

// Add counts a path.
func (s *Sample) Add(path string) {
	s.Count++
	if len(s.first) < maxNamed {
		s.first = append(s.first, clip.Line(path, 200))
	}
}

// Merge adds the paths of other.
func (s *Sample) Merge(other Sample) {
	s.Count += other.Count
	s.first = append(s.first, other.first[:min(len(other.first), maxNamed-len(s.first))]...)
}

// Note returns a list of one sentence, in which %s stands for the paths, or of
// none if there are no paths.
func (s Sample) Note(format string) []string {
	if s.Count == 0 {
		return nil
	}
	names := strings.Join(s.first, ", ")
	if more := s.Count - len(s.first); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return []string{fmt.Sprintf(format, names)}
}

// Omitted tells what a walk left out.
type Omitted struct {
	// Unreadable are the folders that could not be read.
	Unreadable []string

	ignored, excluded, worktrees Sample
	hidden                       int
	// unusedGlobs are those in Include that selected no file. A walk that was stopped has none.
	unusedGlobs []string
}

// Notes names the globs that selected no file. If there is one, or the answer is
// empty, it also tells what was left out. withIgnored says how to get ignored files.
func (o Omitted) Notes(empty bool, withIgnored string) (notes []string) {
	for _, written := range o.unusedGlobs {
		notes = append(notes, fmt.Sprintf("the glob %q selects no file", clip.Line(written, 200)))
	}
	if notes == nil && !empty {
		return nil
	}
	notes = append(notes, o.ignored.Note("left out, as git ignores them: %s; "+withIgnored)...)
	notes = append(notes, o.excluded.Note("left out by your globs: %s")...)
	notes = append(notes, o.worktrees.Note("left out, as they are other worktrees: %s; give one as path")...)
	if o.hidden > 0 {
		notes = append(notes, fmt.Sprintf("hidden paths left out: %d", o.hidden))
	}
	return notes
}

func (o *Omitted) merge(other Omitted) {
	o.Unreadable = append(o.Unreadable, other.Unreadable...)
	o.ignored.Merge(other.ignored)
	o.excluded.Merge(other.excluded)
	o.worktrees.Merge(other.worktrees)
	o.hidden += other.hidden
}
