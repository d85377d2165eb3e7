package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

const noMatches = "No matching nodes."

type tocArgs struct {
	inBook
	SubtreeRoot string            `json:"subtree_root,omitempty" desc:"Only this node and those below it. Its position such as 2-3, its UUID, or part of its title"`
	Filter      map[string]string `json:"filter,omitempty" desc:"Properties to match"`
}

func (in tocArgs) subtree(s *sdk.Session) (*book.Book, *book.Node, error) {
	_, b, err := in.read(s)
	if err != nil {
		return nil, nil, err
	}
	top, err := optionalNode(b.Find, in.SubtreeRoot)
	return b, top, err
}

func toc(_ context.Context, s *sdk.Session, in tocArgs) (string, error) {
	b, top, err := in.subtree(s)
	if err != nil {
		return "", err
	}
	return contents(b, top, in.Filter), nil
}

func contents(b *book.Book, top *book.Node, filter map[string]string) string {
	var rows strings.Builder
	for p := range b.Walk(top) {
		if matches(p.Node, filter) {
			rows.WriteString(row(p))
		}
	}
	text := noMatches + "\n"
	if rows.Len() > 0 {
		text = fmt.Sprintf("# %s (%d nodes)\n\n%s", book.OneLine(b.Title), b.Len(), &rows)
	}
	if top != nil || len(b.Orphans()) == 0 {
		return text
	}
	rows.Reset()
	for p := range b.All() {
		if p.Number == "" {
			rows.WriteString(row(p))
		}
	}
	return text + "\n[WARNING] These orphans have no place in the tree. " +
		"Give an id to outline_node_move to put one back:\n" + rows.String()
}

func row(p book.Place) string {
	var flags []string
	for _, key := range slices.Sorted(maps.Keys(p.Properties)) {
		if p.Properties[key] == "true" {
			flags = append(flags, book.OneLine(key))
		}
	}
	text := strings.Repeat("  ", p.Level) + label(p.Number, p.Node)
	if len(flags) > 0 {
		text += " [" + strings.Join(flags, ", ") + "]"
	}
	return text + "\n"
}

// label returns a node's number, or its id if it is an orphan, and its title.
func label(number string, n *book.Node) string {
	if number == "" {
		number = book.ShortID(n.ID)
	}
	return number + ". " + book.OneLine(n.Title)
}

func matches(n *book.Node, filter map[string]string) bool {
	for key, want := range filter {
		if value, ok := n.Properties[key]; !ok || value != want {
			return false
		}
	}
	return true
}
