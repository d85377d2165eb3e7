package walk

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/glob"
)

// A glob's cost grows quickly with its alternatives and its double stars.
const maxGlob, maxBranches = 1000, 6

// maxGlobs bounds each list of globs.
const maxGlobs = 100

// A selector is one of the agent's globs.
type selector struct {
	written string
	// readings are the ways to understand it. Brackets may be a set of characters,
	// or part of a name such as app/[id].
	readings []glob.Pattern
	// filesOnly says that matching a folder does not select what it holds.
	filesOnly bool
	// ending is what the name of each file that it selects must end with, if that is known.
	ending string
	// used is set once it has selected a file.
	used atomic.Bool
}

var escapeBrackets = strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, "[", `\[`, "]", `\]`)

// newSelector reads a glob, without the ! that may begin it. One that starts with
// the folder base is read from there.
func newSelector(written, base string) (*selector, error) {
	text := strings.TrimPrefix(strings.TrimSpace(written), "!")
	if rest, ok := strings.CutPrefix(text, base+"/"); ok {
		text = "/" + rest
	}
	pattern, err := glob.Compile(text)
	if err != nil || len(text) > maxGlob || strings.Count(text, "{")+strings.Count(text, "**") > maxBranches {
		const problem = `%q is not a glob such as "*.go" or "docs/**", or is too complex`
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, problem, clip.Line(written, 200))
	}
	s := &selector{written: written, readings: []glob.Pattern{pattern}}
	if escaped := escapeBrackets.Replace(text); escaped != text {
		literal, _ := glob.Compile(escaped)
		s.readings = append(s.readings, literal)
	}
	return s, nil
}

// selects reports whether the glob picks a path, which is given both from the
// call's folder and from the walk's start.
func (s *selector) selects(fromBase, fromStart string) bool {
	for i := range s.readings {
		pattern := &s.readings[i]
		if s.filesOnly && (pattern.Match(fromStart) || fromBase != fromStart && pattern.Match(fromBase)) {
			return true
		}
		if !s.filesOnly && (pattern.Covers(fromStart) || s.hasFolder() && pattern.Covers(fromBase)) {
			return true
		}
	}
	return false
}

func (s *selector) hasFolder() bool {
	return strings.Contains(strings.TrimRight(s.written, "/ "), "/")
}

// A filter is the globs of one walk.
type filter struct{ include, exclude []*selector }

// newFilter compiles the globs of o. As in ripgrep, one that starts with ! excludes.
func newFilter(o Options, base string) (f filter, _ error) {
	if max(len(o.Include), len(o.Exclude)) > maxGlobs {
		return f, sdk.Errorf(sdk.CodeInvalidArgument, "include and exclude can each have at most %d globs", maxGlobs)
	}
	for i, written := range slices.Concat(o.Include, o.Exclude) {
		text := strings.TrimSpace(written)
		if strings.Trim(text, "/") == "" {
			continue
		}
		s, err := newSelector(written, base)
		if err != nil {
			return f, err
		}
		if i >= len(o.Include) || strings.HasPrefix(text, "!") {
			f.exclude = append(f.exclude, s)
			continue
		}
		parts := s.readings[0].Parts()
		s.filesOnly = o.WildcardsNameFiles && strings.ContainsAny(parts[len(parts)-1], "*?") && !strings.HasSuffix(text, "/")
		if s.filesOnly {
			last := parts[len(parts)-1]
			s.ending = last[strings.LastIndexAny(last, `*?[]{}\`)+1:]
		}
		f.include = append(f.include, s)
	}
	return f, nil
}

// rulesOut reports whether a file's name alone shows that no glob in include selects it.
func (f filter) rulesOut(name string) bool {
	return f.include != nil &&
		!slices.ContainsFunc(f.include, func(s *selector) bool { return strings.HasSuffix(name, s.ending) })
}

func anySelects(selectors []*selector, fromBase, fromStart string) bool {
	return slices.ContainsFunc(selectors, func(s *selector) bool { return s.selects(fromBase, fromStart) })
}

// noteUse marks the globs that select a file which the walk visits.
func (f filter) noteUse(fromBase, fromStart string) {
	for _, s := range f.include {
		if !s.used.Load() && s.selects(fromBase, fromStart) {
			s.used.Store(true)
		}
	}
}

// unused returns the globs in include that have selected no file.
func (f filter) unused() (written []string) {
	for _, s := range f.include {
		if !s.used.Load() {
			written = append(written, s.written)
		}
	}
	return written
}
