package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

func storedType(nodeType string) string {
	if nodeType == "section" {
		return book.Section
	}
	return book.Content
}

func orLast(position *int) int { return *cmp.Or(position, new(math.MaxInt)) }

type createArgs struct {
	inBook
	Title       string            `json:"title" min:"1" desc:"The title"`
	NodeType    string            `json:"node_type" enum:"section,content" desc:"A section is a heading; content is an item to check"`
	Parent      string            `json:"parent,omitempty" desc:"The parent; default: top level. Its position such as 2-3, its UUID, or part of its title"`
	Body        book.Optional     `json:"body,omitempty" desc:"The text under the title, in Markdown"`
	Placeholder book.Optional     `json:"placeholder,omitempty" desc:"A blank to fill in"`
	Position    *int              `json:"position" desc:"From 0; default last"`
	Properties  map[string]string `json:"properties,omitempty" desc:"inject=true shows the node on select"`
}

func createNode(ctx context.Context, s *sdk.Session, in createArgs) (string, error) {
	return in.edit(ctx, s, func(b *book.Book) (string, error) {
		parent, err := optionalNode(b.Find, in.Parent)
		if err != nil {
			return "", err
		}
		fields := book.Node{
			Title:       in.Title,
			Type:        storedType(in.NodeType),
			Body:        in.Body,
			Placeholder: in.Placeholder,
			Properties:  in.Properties,
		}
		n, err := b.Create(fields, parent, orLast(in.Position))
		if err != nil {
			return "", err
		}
		return "Created: " + label(b.Number(n), n), nil
	})
}

type update struct {
	NodeID     string            `json:"node_id" desc:"The node. Its position such as 2-3, its UUID, or part of its title"`
	Title      string            `json:"title,omitempty" min:"1" desc:"The title"`
	Body       *book.Optional    `json:"body" desc:"The text under the title, in Markdown"`
	Properties map[string]string `json:"properties,omitempty" desc:"Replaces all"`
	Status     string            `json:"status,omitempty" enum:"active,draft" desc:"A draft is not shown when the book is selected"`
}

func (u update) apply(n *book.Node) {
	n.Title, n.Status, n.Body = cmp.Or(u.Title, n.Title), cmp.Or(u.Status, n.Status), *cmp.Or(u.Body, &n.Body)
	if u.Properties != nil {
		n.Properties = u.Properties
	}
}

type updateArgs struct {
	inBook
	update
	NodeType    string         `json:"node_type,omitempty" enum:"section,content" desc:"A section is a heading; content is an item to check"`
	Placeholder *book.Optional `json:"placeholder" desc:"A blank to fill in; empty removes it"`
}

func updateNode(ctx context.Context, s *sdk.Session, in updateArgs) (string, error) {
	return in.edit(ctx, s, func(b *book.Book) (string, error) {
		n, err := b.Find(in.NodeID)
		if err != nil {
			return "", err
		}
		n = b.Update(n, func(n *book.Node) {
			in.apply(n)
			n.Placeholder = *cmp.Or(in.Placeholder, &n.Placeholder)
			if in.NodeType != "" {
				n.Type = storedType(in.NodeType)
			}
		})
		return "Updated: " + label(b.Number(n), n), nil
	})
}

type move struct {
	NodeID    string `json:"node_id" desc:"The node. Its position such as 2-3, its UUID, or part of its title"`
	NewParent string `json:"new_parent,omitempty" desc:"Default: top level"`
	Position  *int   `json:"position" desc:"From 0; default last"`
}

func (m move) apply(b *book.Book, find func(string) (*book.Node, error)) (*book.Node, error) {
	n, err := find(m.NodeID)
	if err != nil {
		return nil, err
	}
	parent, err := optionalNode(find, m.NewParent)
	if err != nil {
		return nil, err
	}
	return b.Move(n, parent, orLast(m.Position))
}

type moveArgs struct {
	inBook
	move
	Action string `json:"action" enum:"move,remove" desc:"remove deletes the node and all below it"`
}

func moveNode(ctx context.Context, s *sdk.Session, in moveArgs) (string, error) {
	return in.edit(ctx, s, func(b *book.Book) (string, error) {
		if in.Action == "move" {
			n, err := in.apply(b, b.Find)
			if err != nil {
				return "", err
			}
			return "Moved → " + label(b.Number(n), n), nil
		}
		n, err := b.Find(in.NodeID)
		if err != nil {
			return "", err
		}
		text := fmt.Sprintf("Removed: %s (and descendants)", label(b.Number(n), n))
		b.Remove(n)
		return text, nil
	})
}
