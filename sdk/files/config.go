package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// policy is the [files] table of config.toml. Each list holds globs.
type policy struct {
	Protect   []string `json:"protect,omitempty"`
	Unprotect []string `json:"unprotect,omitempty"`
	Hide      []string `json:"hide,omitempty"`
}

var (
	policyTable  = validated(sdk.NewTable[policy]("files"), policy.validate)
	trustedTable = validated(sdk.NewTable[[]string]("trusted_projects"), validateTrusted)
)

func validated[T any](table *sdk.Table[T], validate func(T) error) *sdk.Table[T] {
	table.Validate = validate
	return table
}

// Config returns the parts of config.toml that this package reads, for
// Plugin.Config: the table [files] and the list trusted_projects.
func Config() []sdk.ConfigTable { return []sdk.ConfigTable{policyTable, trustedTable} }

// Trusted reports whether the user's config lets the project at the resolved
// path dir have a config.toml of its own. Strict mode then protects that file.
func Trusted(s sdk.Settings, dir string) bool { return slices.Contains(trustedProjects(s), dir) }

func trustedProjects(s sdk.Settings) []string {
	dirs := trustedTable.Get(s)
	for i, dir := range dirs {
		dirs[i] = roots.Real(roots.Abs("", dir))
	}
	return dirs
}

func validateTrusted(dirs []string) error {
	for _, dir := range dirs {
		if !isAbsolute(dir) {
			return fmt.Errorf("%q must start with / or ~/", dir)
		}
	}
	return nil
}

func (p policy) validate() error {
	for _, glob := range slices.Concat(p.Protect, p.Unprotect, p.Hide) {
		if strings.Trim(glob, "/. ") == "" || strings.HasPrefix(glob, "!") || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf(`%q is not a glob such as "*.pem" or "deploy/**"`, glob)
		}
	}
	return nil
}

func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// globs are doublestar patterns in folded case. Each covers what it matches,
// and everything below that.
type globs []string

// compile reads globs as users write them. One with no slash applies at any
// depth, and one that starts with / or ~/ to absolute paths.
func compile(written []string) globs {
	compiled := make(globs, len(written))
	for i, glob := range written {
		switch glob = strings.TrimRight(strings.TrimSpace(glob), "/"); {
		case isAbsolute(glob):
			// As in .gitignore, a leading slash can also mean the top of the project.
			compiled = append(compiled, fold(strings.TrimPrefix(glob, "/")))
			glob = roots.Real(roots.Abs("", glob))
		case !strings.Contains(glob, "/"):
			glob = "**/" + glob
		}
		compiled[i] = fold(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/**"))
	}
	return compiled
}

// cover reports whether a glob covers the absolute path, which lies in top.
func (g globs) cover(top, path string) bool {
	return g.match(top, path, func(glob, name string) bool { return doublestar.MatchUnvalidated(glob+"/**", name) })
}

// passThrough reports whether a glob names path as a folder on its way.
func (g globs) passThrough(top, path string) bool {
	return g.match(top, path, func(glob, name string) bool {
		for i := range len(glob) {
			if glob[i] == '/' && !strings.HasSuffix(glob[:i], "**") && doublestar.MatchUnvalidated(glob[:i], name) {
				return true
			}
		}
		return false
	})
}

func (g globs) match(top, path string, matches func(glob, name string) bool) bool {
	if len(g) == 0 {
		return false
	}
	abs, rel := fold(path), fold(relative(top, path))
	return slices.ContainsFunc(g, func(glob string) bool {
		if filepath.IsAbs(glob) {
			return matches(glob, abs)
		}
		return matches(glob, rel)
	})
}

// fold makes names equal that a case-blind file system takes as one.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// relative returns path from dir, or all of path if it is not in dir.
func relative(dir, path string) string {
	if !roots.Within(dir, path) {
		return path
	}
	return strings.TrimPrefix(path[len(dir):], "/")
}
