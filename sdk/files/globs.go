package files

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/sdk/glob"
	"github.com/lds/lds/sdk/roots"
)

// globs are the patterns of one list in the config, in folded case. Each covers
// what it matches, and everything below that.
type globs []rule

type rule struct {
	glob.Pattern
	// absolute says that the pattern starts from /, and not from the project's top.
	absolute bool
	// folders match the folders that the pattern names on its way.
	folders []glob.Pattern
}

// compile reads globs as users write them. One that starts with / or ~/ applies
// to absolute paths.
func compile(written []string) (compiled globs) {
	for _, text := range written {
		text = strings.TrimRight(strings.TrimSpace(text), "/")
		// As in .gitignore, a leading slash can also mean the top of the project.
		compiled = append(compiled, newRule(text, false))
		if isAbsolute(text) {
			compiled = append(compiled, newRule(roots.Real(roots.Abs("", text)), true))
		}
	}
	return compiled
}

func newRule(text string, absolute bool) rule {
	pattern, _ := glob.Compile(fold(text)) // the config has been checked
	r := rule{Pattern: pattern, absolute: absolute}
	parts := r.namedParts()
	for n := 1; n < len(parts); n++ {
		if !strings.HasSuffix(parts[n-1], "**") {
			folder, _ := glob.Compile("/" + strings.Join(parts[:n], "/"))
			r.folders = append(r.folders, folder)
		}
	}
	return r
}

// namedParts returns the pattern's parts without a final **, which adds nothing.
func (r rule) namedParts() []string {
	parts := r.Parts()
	if last := len(parts) - 1; last > 0 && parts[last] == "**" {
		return parts[:last]
	}
	return parts
}

func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// cover reports whether a glob covers the absolute path, which lies in top.
func (g globs) cover(top, path string) bool { return g.match(top, path, rule.Covers) }

// passThrough reports whether a glob names path as a folder on its way.
func (g globs) passThrough(top, path string) bool {
	return g.match(top, path, func(r rule, name string) bool {
		return slices.ContainsFunc(r.folders, func(folder glob.Pattern) bool { return folder.Match(name) })
	})
}

func (g globs) match(top, path string, matches func(r rule, name string) bool) bool {
	if len(g) == 0 {
		return false
	}
	fromSlash, fromTop := fold(strings.TrimPrefix(path, "/")), fold(relative(top, path))
	return slices.ContainsFunc(g, func(r rule) bool {
		if r.absolute {
			return matches(r, fromSlash)
		}
		return matches(r, fromTop)
	})
}

// fold makes names equal that a case-blind file system takes as one.
func fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return strings.ToLower(strings.ToUpper(name))
		}
	}
	return strings.ToLower(name) // most names are then not copied
}

// relative returns path from dir, or all of path if it is not in dir.
func relative(dir, path string) string {
	if !roots.Within(dir, path) {
		return path
	}
	return strings.TrimPrefix(path[len(dir):], "/")
}
