package confine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// addBinds shows the folders that a plugin lends to the code. Each is a source, a line break, and where it is seen.
func (w *wrapper) addBinds(set ruleSet, p *plan) error {
	for access, binds := range map[access][]string{write: w.binds, read: w.readOnlyBinds} {
		for _, bind := range binds {
			source, path, _ := strings.Cut(bind, "\n")
			switch {
			case !filepath.IsAbs(source) || !filepath.IsAbs(path):
				return fmt.Errorf("%q names no two absolute paths", bind)
			case source == path:
				set.add(rule{access: access}, path)
			case !w.Isolation.mounts():
				return fmt.Errorf("%s cannot show a folder in another's place", w.Isolation.Name)
			case !set.at(path).access.writable(): // or else the user has granted the folder itself
				// The code can swap what is inside for links, which a backend would follow to mount there.
				maps.DeleteFunc(set.rules, func(inner string, _ rule) bool {
					isAsked := func(asked string) bool { return roots.Abs(p.dir, asked) == inner }
					return roots.Within(path, inner) && !slices.ContainsFunc(w.write, isAsked)
				})
				set.rules[path] = rule{path: path, source: source, access: access, dir: true}
			}
		}
	}
	return nil
}
