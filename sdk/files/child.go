package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// Child is [Scope.Resolve] for the use Entry, of a name in the folder p. It is
// many times quicker, for a walk from the top down. link says that the entry
// is, or will be, a link.
func (p Path) Child(name string, link bool) (Path, error) {
	sc := p.scope
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
		return Path{}, refuse(name, "it is not the name of an entry in "+p.String())
	}
	child := Path{
		scope:    sc,
		top:      p.top,
		abs:      strings.TrimSuffix(p.abs, "/") + "/" + name,
		writable: true,
		outside:  p.outside,
	}
	rules := p.folderRules()
	guarded := func(protection *Protection) bool { return protection.Guards(child.abs, link) }
	if rules.plain && len(child.abs) <= maxPath && !strings.EqualFold(name, ".git") && !p.Hides(child.abs) &&
		!slices.ContainsFunc(rules.protections, guarded) && !slices.Contains(rules.checkouts, child.abs) {
		return child, nil
	}
	child, err := sc.Resolve(child.abs, Entry)
	if err == nil && link {
		err = sc.checkWrite(child, true)
	}
	return child, err
}

// folderRules is what the entries of one folder have in common.
type folderRules struct {
	// plain means that the folder may be written, and holds nothing of lds's own.
	// An entry is then allowed unless its own name rules it out.
	plain       bool
	protections []*Protection
	// checkouts are the repository's worktrees and git folder, which have rules of their own.
	checkouts []string
}

func (p Path) folderRules() *folderRules {
	sc := p.scope
	if rules := sc.folders[p.abs]; rules != nil {
		return rules
	}
	rules := sc.folders[filepath.Dir(p.abs)]
	// A folder that Child allowed has its parent's rules, unless it is a checkout.
	if rules == nil || !rules.plain || !p.writable || p.unguarded || exists(p.abs+"/.git") {
		rules = p.findFolderRules()
	}
	sc.folders[p.abs] = rules
	return rules
}

func (p Path) findFolderRules() *folderRules {
	sc, rules := p.scope, &folderRules{}
	twin, hasTwin := mainTwin(p.abs)
	if roots.HoldsReserved(sc.session, p.abs) || hasTwin && roots.HoldsReserved(sc.session, twin) {
		return rules
	}
	if judged, err := sc.Resolve(p.abs, Entry); err != nil || judged.abs != p.abs {
		return rules
	}
	for checkout := range roots.Enclosing(p.abs) {
		rules.checkouts = append(rules.checkouts, checkout.CommonDir)
		for _, other := range checkout.All() {
			rules.checkouts = append(rules.checkouts, other.Path)
		}
	}
	var err error
	rules.protections, err = sc.protectionsOf(p)
	rules.plain = err == nil
	return rules
}
