package book

import (
	"maps"
	"slices"
)

// repairLinks makes a forest of nodes that no other book shares yet, and loses none.
// It believes the lists of children over the parent fields, and drops each
// link that leads nowhere or to a node that already has a place.
func (b *Book) repairLinks() {
	placed := make(map[string]bool, len(b.nodes))
	var adopt func(parent string, ids []string) []string
	adopt = func(parent string, ids []string) []string {
		ids = slices.DeleteFunc(ids, func(id string) bool {
			bad := b.nodes[id] == nil || placed[id]
			placed[id] = true
			return bad
		})
		for _, id := range ids {
			n := b.nodes[id]
			children := adopt(id, n.Children)
			n.clean = n.clean && len(children) == len(n.Children) && n.Parent == Optional(parent)
			n.Parent, n.Children = Optional(parent), children
		}
		return ids
	}
	b.roots = adopt("", b.roots)

	holder := map[string]string{} // of each orphan: one that lists it, or ""
	for id := range b.nodes {
		if !placed[id] {
			holder[id] = ""
		}
	}
	orphans := slices.Sorted(maps.Keys(holder))
	for _, id := range orphans {
		for _, child := range b.nodes[id].Children {
			if child != id {
				holder[child] = id
			}
		}
	}
	// The top of an orphan is where the way up ends, or comes round again.
	climbed := map[string]bool{}
	for _, id := range orphans {
		for !placed[id] && holder[id] != "" && !climbed[id] {
			climbed[id], id = true, holder[id]
		}
		adopt("", []string{id})
	}
}
