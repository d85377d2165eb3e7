package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/glob"
)

// Guards is [Protection.Covers] for a walk from the top down: it is many times
// quicker, and may miss what lies inside a protected folder. If link is set, it
// also reports a link that decides where a protected name leads.
func (p *Protection) Guards(path string, link bool) bool {
	if link {
		return p.Covers(path) || p.dependsOn(path)
	}
	if p.lastParts == nil {
		p.lastParts = p.findLastParts()
	}
	return p.lastParts.match(fold(filepath.Base(path))) && p.Covers(path)
}

// lastParts are the names with which a protected path can end.
type lastParts struct {
	names    map[string]bool
	patterns []glob.Pattern
}

func (p *Protection) findLastParts() *lastParts {
	parts := &lastParts{names: map[string]bool{}}
	for _, r := range slices.Concat(p.paths, p.links) {
		parts.names[fold(filepath.Base(r.end))] = true
	}
	for _, r := range p.protect {
		named := r.namedParts()
		last := named[len(named)-1]
		if slices.ContainsFunc(named, func(part string) bool { return strings.ContainsAny(part, "{[") }) {
			last = "*" // either can hold a slash
		}
		if strings.ContainsAny(last, `*?\`) {
			pattern, _ := glob.Compile(last)
			parts.patterns = append(parts.patterns, pattern)
		} else {
			parts.names[last] = true
		}
	}
	return parts
}

func (l *lastParts) match(name string) bool {
	return l.names[name] || slices.ContainsFunc(l.patterns, func(p glob.Pattern) bool { return p.Match(name) })
}
