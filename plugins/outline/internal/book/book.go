// Package book is the tree of notes, the edits that it allows and its stored form.
package book

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The error codes of this package.
const (
	CodeAmbiguous = "ambiguous_node"
	CodeCycle     = "node_cycle"
	CodeTooDeep   = "max_depth_exceeded"
)

// The types and statuses of a node, as they are stored.
const (
	Section = "Section"
	Content = "Content"
	Active  = "active"
	Draft   = "draft"
)

// DefaultDepth is the max_depth of a book that was given none.
const DefaultDepth = 4

// A Node is one note. Books share nodes, so one that is in a Book is never
// changed: an edit puts a changed copy in its place.
type Node struct {
	ID          string            `json:"id"`
	Parent      Optional          `json:"parent"`
	Children    []string          `json:"children"`
	Title       string            `json:"title"`
	Body        Optional          `json:"body"`
	Type        string            `json:"node_type"`
	Placeholder Optional          `json:"placeholder"`
	Properties  map[string]string `json:"properties,omitempty"`
	Status      string            `json:"status"`
	UpdatedAt   Optional          `json:"updated_at"`

	// stored is the node's JSON as last read or written, with any unknown
	// fields. It still holds for the known ones if clean is set.
	stored []byte
	clean  bool
}

// A Book is a forest. Each node has at most one parent, which lists it once. A
// node that has none and is not among the roots is the top of some orphans.
//
// Any number of goroutines may read a Book. To change one, [Book.Clone] it.
type Book struct {
	ID       string
	Title    string
	MaxDepth int

	nodes   map[string]*Node
	roots   []string
	stored  []byte // a JSON object with the unknown fields
	changes []Change
}

// New returns an empty book.
func New(title string, maxDepth int) *Book {
	return &Book{ID: uuid.NewString(), Title: title, MaxDepth: maxDepth, nodes: map[string]*Node{}}
}

// Clone returns a copy that can be edited, with no changes on record.
func (b *Book) Clone() *Book {
	clone := *b
	clone.nodes, clone.changes = maps.Clone(b.nodes), nil
	return &clone
}

// Len counts the nodes, orphans included.
func (b *Book) Len() int { return len(b.nodes) }

// Node returns the node with a full id, or nil.
func (b *Book) Node(id string) *Node { return b.nodes[id] }

// Children returns the nodes under parent in order, or the top level for nil.
func (b *Book) Children(parent *Node) []*Node {
	ids := b.roots
	if parent != nil {
		ids = parent.Children
	}
	children := make([]*Node, len(ids))
	for i, id := range ids {
		children[i] = b.nodes[id]
	}
	return children
}

// Orphans returns the tops of the subtrees that have no place in the tree, by id.
func (b *Book) Orphans() (tops []*Node) {
	placed := make(map[string]bool, len(b.roots))
	for _, id := range b.roots {
		placed[id] = true
	}
	for id, n := range b.nodes {
		if n.Parent == "" && !placed[id] {
			tops = append(tops, n)
		}
	}
	slices.SortFunc(tops, func(x, y *Node) int { return strings.Compare(x.ID, y.ID) })
	return tops
}

// A Place is a node as a walk meets it.
type Place struct {
	*Node
	// Level is 0 where the walk starts.
	Level int
	// Number is the position, such as 2-3-1. It is empty for an orphan.
	Number string
}

// Walk yields top and all below it, depth first. With nil it yields the whole
// tree, which leaves out the orphans.
func (b *Book) Walk(top *Node) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		if top != nil {
			b.visit(Place{top, 0, b.Number(top)}, yield)
			return
		}
		for i, id := range b.roots {
			if !b.visit(Place{b.nodes[id], 0, strconv.Itoa(i + 1)}, yield) {
				return
			}
		}
	}
}

// All yields the whole tree and then the orphans.
func (b *Book) All() iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for p := range b.Walk(nil) {
			if !yield(p) {
				return
			}
		}
		for _, top := range b.Orphans() {
			if !b.visit(Place{Node: top}, yield) {
				return
			}
		}
	}
}

func (b *Book) visit(p Place, yield func(Place) bool) bool {
	if !yield(p) {
		return false
	}
	for i, id := range p.Children {
		child := Place{Node: b.nodes[id], Level: p.Level + 1}
		if p.Number != "" {
			child.Number = p.Number + "-" + strconv.Itoa(i+1)
		}
		if !b.visit(child, yield) {
			return false
		}
	}
	return true
}

// Number returns the position of n, such as 2-3-1, or "" for an orphan.
func (b *Book) Number(n *Node) string {
	var parts []string
	for ; n.Parent != ""; n = b.nodes[string(n.Parent)] {
		parts = append(parts, strconv.Itoa(slices.Index(b.nodes[string(n.Parent)].Children, n.ID)+1))
	}
	top := slices.Index(b.roots, n.ID)
	if top < 0 {
		return ""
	}
	parts = append(parts, strconv.Itoa(top+1))
	slices.Reverse(parts)
	return strings.Join(parts, "-")
}

// ShortID returns the start of an id, which is how lists show one.
func ShortID(id string) string { return id[:min(len(id), shortID)] }

const shortID = 8

// OneLine returns a title fit for a row or a heading.
func OneLine(title string) string {
	return strings.Join(strings.FieldsFunc(title, func(r rune) bool { return r == '\n' || r == '\r' }), " ")
}

// FormatTime returns t as a book stores it.
func FormatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
