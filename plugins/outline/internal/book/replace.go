package book

import "bytes"

// Restore makes b the same as snapshot.
func (b *Book) Restore(snapshot *Book) {
	old := *b
	*b = *snapshot.Clone()
	for p := range b.All() {
		b.changes = append(b.changes, Change{NodeID: p.ID, Action: Restored})
	}
	b.recordLosses(&old)
}

// Replace gives b other nodes, which it takes over. Their Children are what
// counts, and those that roots does not lead to are orphans. A node with an id
// that b already has keeps that one's unknown fields.
func (b *Book) Replace(nodes []*Node, roots []string) {
	old := *b
	b.nodes, b.roots = make(map[string]*Node, len(nodes)), roots
	for _, n := range nodes {
		if before := old.nodes[n.ID]; before != nil {
			n.stored = before.stored
		}
		b.nodes[n.ID] = n
	}
	b.repairLinks()
	for p := range b.All() {
		if before := old.nodes[p.ID]; before == nil {
			b.changes = append(b.changes, Change{NodeID: p.ID, Action: Created, After: p.Node})
		} else if !bytes.Equal(marshal(before), marshal(p.Node)) {
			b.changes = append(b.changes, Change{NodeID: p.ID, Action: Updated, Before: before, After: p.Node})
		}
	}
	b.recordLosses(&old)
}

func (b *Book) recordLosses(old *Book) {
	for p := range old.All() {
		if b.nodes[p.ID] == nil {
			b.changes = append(b.changes, Change{NodeID: p.ID, Action: Deleted, Before: p.Node})
		}
	}
}
