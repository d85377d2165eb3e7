package book

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// Find returns the node that ref names. It tries ref as a position such as
// 2-3-1, as a UUID, as the start of one, and as part of a title in any case.
func (b *Book) Find(ref string) (*Node, error) {
	if IsPosition(ref) {
		if n := b.at(ref); n != nil {
			return n, nil
		}
		return nil, sdk.Errorf(sdk.CodeNotFound, "no node is at position %q; outline_toc shows the numbers",
			clip.Line(ref, 200))
	}
	found := b.withID(ref)
	part := strings.ToLower(ref)
	if len(found) == 0 && uuid.Validate(ref) != nil {
		found = b.matching(func(n *Node) bool { return strings.Contains(strings.ToLower(n.Title), part) })
	}
	return b.only(ref, found, "outline_toc lists the nodes")
}

// IsPosition reports whether ref is digits and hyphens. The start of an id may
// have no letter either, and is told apart by its eight digits in a row.
func IsPosition(ref string) bool {
	first, _, _ := strings.Cut(ref, "-")
	return strings.Trim(ref, "0123456789-") == "" && len(first) < shortID
}

// FindID is Find for a UUID or the start of one, which no other edit changes.
func (b *Book) FindID(ref string) (*Node, error) {
	return b.only(ref, b.withID(ref), "give a UUID or the start of one, which outline_node_query shows")
}

func (b *Book) at(position string) (n *Node) {
	ids := b.roots
	for part := range strings.SplitSeq(position, "-") {
		i, err := strconv.Atoi(part)
		if err != nil || i < 1 || i > len(ids) {
			return nil
		}
		n = b.nodes[ids[i-1]]
		ids = n.Children
	}
	return n
}

func (b *Book) withID(ref string) []*Node {
	if id, err := uuid.Parse(ref); err == nil && b.nodes[id.String()] != nil {
		return []*Node{b.nodes[id.String()]}
	}
	return b.matching(func(n *Node) bool { return ref != "" && strings.HasPrefix(n.ID, ref) })
}

func (b *Book) matching(match func(*Node) bool) (found []*Node) {
	for _, n := range b.nodes {
		if match(n) {
			found = append(found, n)
		}
	}
	return found
}

func (b *Book) only(ref string, found []*Node, hint string) (*Node, error) {
	const shown = 10
	switch len(found) {
	case 0:
		return nil, sdk.Errorf(sdk.CodeNotFound, "no node matches %q; %s", clip.Line(ref, 200), hint)
	case 1:
		return found[0], nil
	}
	slices.SortFunc(found, func(x, y *Node) int { return cmp.Or(cmp.Compare(x.Title, y.Title), cmp.Compare(x.ID, y.ID)) })
	var names []string
	for _, n := range found[:min(len(found), shown)] {
		names = append(names,
			fmt.Sprintf("%q (%s, %s)", clip.Line(n.Title, 100), cmp.Or(b.Number(n), "orphan"), ShortID(n.ID)))
	}
	return nil, sdk.Errorf(CodeAmbiguous, "%q matches %d nodes; name one, such as %s", clip.Line(ref, 200), len(found),
		strings.Join(names, ", "))
}
