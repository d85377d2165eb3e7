package files

import (
	"path/filepath"
	"slices"

	"github.com/lds/lds/sdk/roots"
)

// Hides reports whether path is kept from the agent: by the user's config or,
// outside the project, because it may hold credentials. path is absolute, and
// was found by listing the folder at p. It is safe for concurrent use.
func (p Path) Hides(path string) bool {
	sc := p.scope
	if p.outside && sc.holdsCredentials(p.top, path) {
		return true
	}
	if len(sc.hidden) == 0 {
		return false
	}
	if sc.hidden.cover(p.top, path) || sc.hidesTwin(path) {
		return true
	}
	// The globs also start from the top of each nested repository.
	for dir := filepath.Dir(path); len(dir) > len(p.top); dir = filepath.Dir(dir) {
		if sc.hidden.cover(dir, path) && exists(filepath.Join(dir, ".git")) {
			return true
		}
	}
	return false
}

// hidesTwin reports whether the same file is hidden in the root's checkout or in
// the main one, whichever checkout of the repository path lies in.
func (sc *Scope) hidesTwin(path string) bool {
	checkouts := sc.checkouts()
	holder := innermost(checkouts, path)
	if holder == "" {
		return false
	}
	root := sc.session.Root
	own := innermost(checkouts, root)
	for _, other := range slices.Compact([]string{own, checkouts[0].Path}) {
		if other == holder {
			continue
		}
		if sc.hidden.cover(filepath.Join(other, relative(own, root)), filepath.Join(other, relative(holder, path))) {
			return true
		}
	}
	return false
}

// innermost returns the top of the innermost of checkouts that holds path, or "".
func innermost(checkouts []roots.Checkout, path string) (top string) {
	for _, checkout := range checkouts {
		if len(checkout.Path) > len(top) && roots.Within(checkout.Path, path) {
			top = checkout.Path
		}
	}
	return top
}
