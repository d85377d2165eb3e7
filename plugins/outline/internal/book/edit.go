package book

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/lds/lds/sdk"
)

// The actions of a Change.
const (
	Created  = "create"
	Updated  = "update"
	Deleted  = "delete"
	Moved    = "move"
	Restored = "restore"
)

// A Change is what an edit did to one node. Before and After may be nil.
type Change struct {
	NodeID, Action string
	Before, After  *Node
}

// Changes returns what was done since the book was made, parsed or cloned.
func (b *Book) Changes() []Change { return b.changes }

// Create adds n, with a new id, under parent or at the top level for nil.
// position counts from 0, and is brought within range.
func (b *Book) Create(n Node, parent *Node, position int) (*Node, error) {
	if err := b.checkPlace(parent, 1); err != nil {
		return nil, err
	}
	n.ID, n.Status, n.Children = uuid.NewString(), Active, nil
	b.nodes[n.ID] = &n
	b.attach(n.ID, parent, position)
	return b.record(Created, n.ID, nil), nil
}

// Update applies change to a copy of n, which replaces it. change must leave
// the id, parent and children alone, and replace Properties rather than alter it.
func (b *Book) Update(n *Node, change func(*Node)) *Node {
	before := b.nodes[n.ID]
	change(b.revise(n.ID))
	return b.record(Updated, n.ID, before)
}

// Move puts n, which may be an orphan, under parent or at the top level for
// nil. position counts among the siblings once n has left them.
func (b *Book) Move(n, parent *Node, position int) (*Node, error) {
	height := 0
	for p := range b.Walk(n) {
		if parent != nil && p.ID == parent.ID {
			return nil, sdk.Errorf(CodeCycle,
				"%q cannot be moved under itself or one of its descendants; choose another parent", n.Title)
		}
		height = max(height, p.Level+1)
	}
	if err := b.checkPlace(parent, height); err != nil {
		return nil, err
	}
	b.detach(n)
	b.attach(n.ID, parent, position)
	return b.record(Moved, n.ID, n), nil
}

// Remove deletes n and all below it.
func (b *Book) Remove(n *Node) {
	gone := slices.Collect(b.Walk(n))
	b.detach(n)
	for _, p := range gone {
		delete(b.nodes, p.ID)
		b.changes = append(b.changes, Change{NodeID: p.ID, Action: Deleted, Before: p.Node})
	}
}

// checkPlace judges putting a subtree with height levels under parent.
func (b *Book) checkPlace(parent *Node, height int) error {
	if parent != nil && b.Number(parent) == "" {
		return sdk.Errorf(sdk.CodeInvalidArgument,
			"the parent %q is an orphan; give it a place with outline_node_move first", parent.Title)
	}
	depth := height
	for n := parent; n != nil; n = b.nodes[string(n.Parent)] {
		depth++
	}
	if depth > b.MaxDepth {
		return sdk.Errorf(CodeTooDeep,
			"that would put a node at depth %d, and the book's max_depth is %d; choose a higher parent", depth,
			b.MaxDepth)
	}
	return nil
}

// revise replaces a node with a copy, which it returns. The copy shares its
// slices and maps with the original.
func (b *Book) revise(id string) *Node {
	n := *b.nodes[id]
	n.clean = false
	b.nodes[id] = &n
	return &n
}

// siblings returns the list of a parent's children, ready to be changed.
func (b *Book) siblings(parent Optional) *[]string {
	list := &b.roots
	if parent != "" {
		list = &b.revise(string(parent)).Children
	}
	*list = slices.Clone(*list)
	return list
}

func (b *Book) detach(n *Node) {
	list := b.siblings(n.Parent)
	*list = slices.DeleteFunc(*list, func(id string) bool { return id == n.ID })
}

func (b *Book) attach(id string, parent *Node, position int) {
	n := b.revise(id)
	n.Parent = ""
	if parent != nil {
		n.Parent = Optional(parent.ID)
	}
	list := b.siblings(n.Parent)
	*list = slices.Insert(*list, min(max(position, 0), len(*list)), id)
}

// record dates a node that has just been revised, and notes the change.
func (b *Book) record(action, id string, before *Node) *Node {
	n := b.nodes[id]
	n.UpdatedAt = Optional(FormatTime(time.Now()))
	b.changes = append(b.changes, Change{NodeID: id, Action: action, Before: before, After: n})
	return n
}
