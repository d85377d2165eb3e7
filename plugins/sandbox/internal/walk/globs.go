package walk

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A glob's cost grows quickly with its alternatives and its double stars.
const maxGlob, maxBranches = 1000, 6

// globs are the agent's patterns. One with no slash matches a name at any
// depth, and any other a path from the root or from the walk's start. A match
// of a folder covers its content.
type globs []glob

type glob struct {
	// name is set for a pattern with no slash.
	name, path string
}

func compile(patterns []string) (globs, error) {
	var compiled globs
	for _, written := range patterns {
		pattern := strings.TrimRight(strings.TrimSpace(written), "/")
		switch {
		case pattern == "":
		case len(pattern) > maxGlob || strings.Count(pattern, "{")+strings.Count(pattern, "**") > maxBranches || !doublestar.ValidatePattern(pattern):
			return nil, sdk.Errorf(
				sdk.CodeInvalidArgument,
				`%q is not a glob such as "*.go" or "docs/**", or is too complex`,
				clip.Line(written, 200),
			)
		case strings.Contains(pattern, "/"):
			pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
			compiled = append(compiled, glob{path: strings.TrimSuffix(pattern, "/**") + "/**"})
		default:
			compiled = append(compiled, glob{name: pattern})
		}
	}
	return compiled, nil
}

func (g globs) match(e Entry, fromStart string) bool {
	return slices.ContainsFunc(g, func(g glob) bool {
		if g.name == "" {
			return doublestar.MatchUnvalidated(g.path, e.Path) ||
				fromStart != e.Path && doublestar.MatchUnvalidated(g.path, fromStart)
		}
		for name := range strings.SplitSeq(fromStart, "/") {
			if doublestar.MatchUnvalidated(g.name, name) {
				return true
			}
		}
		return false
	})
}
