// Package export turns a book into files for people and other programs, and
// reads the JSON ones back.
//
// Unknown fields are not exported. A node keeps its own when it is imported into the book that it came from.
package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/sdk"
)

// A Tree is a book in the nested form of a JSON export.
type Tree struct {
	Title    string `json:"title"`
	MaxDepth *int   `json:"max_depth"`
	Nodes    []node `json:"nodes"`
	Orphans  []node `json:"orphans,omitempty"`
}

type node struct {
	ID          string            `json:"id"`
	Title       *string           `json:"title"`
	Type        string            `json:"node_type"`
	Body        string            `json:"body,omitempty"`
	Placeholder string            `json:"placeholder,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
	Status      string            `json:"status,omitempty"`
	UpdatedAt   string            `json:"updated_at,omitempty"`
	Children    []node            `json:"children,omitempty"`
}

// JSON exports what is below top under its title, or the whole book for nil.
func JSON(b *book.Book, top *book.Node) ([]byte, error) {
	tree := Tree{Title: b.Title, MaxDepth: &b.MaxDepth, Nodes: nest(b, b.Children(top))}
	if top != nil {
		tree.Title = top.Title
	} else {
		tree.Orphans = nest(b, b.Orphans())
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(tree); err != nil {
		return nil, sdk.Errorf(book.CodeTooDeep, "the book cannot be written as JSON: %w", err)
	}
	return out.Bytes(), nil
}

func nest(b *book.Book, nodes []*book.Node) []node {
	nested := make([]node, len(nodes))
	for i, n := range nodes {
		nested[i] = node{
			ID: n.ID, Title: &n.Title, Type: strings.ToLower(n.Type), Body: string(n.Body), Placeholder: string(n.Placeholder),
			Properties: n.Properties, Status: n.Status, UpdatedAt: string(n.UpdatedAt), Children: nest(b, b.Children(n)),
		}
	}
	return nested
}

// Parse reads a JSON export.
func Parse(data []byte) (*Tree, error) {
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, invalid("it is not UTF-8 text; save it as UTF-8")
	}
	var tree Tree
	err = json.Unmarshal(data, &tree)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, invalid("line %d is not JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, invalid("%s cannot be a JSON %s; outline_dump with format=json shows the form",
			cmp.Or(wrong.Field, "the whole"), wrong.Value)
	}
	if err != nil || tree.Nodes == nil {
		return nil, invalid(`it has no list "nodes"; outline_dump with format=json shows the form`)
	}
	if depth := tree.MaxDepth; depth != nil && (*depth < 0 || *depth > 255) {
		return nil, invalid("max_depth is %d, and must be from 0 to 255", *depth)
	}
	return &tree, nil
}

// Replace makes the tree the content of b. Nodes keep their ids, except for
// one that is repeated or no UUID. On failure b must be thrown away.
func (t *Tree) Replace(b *book.Book) error {
	b.Title = cmp.Or(t.Title, b.Title)
	b.MaxDepth = *cmp.Or(t.MaxDepth, &b.MaxDepth)
	f := flattener{maxDepth: b.MaxDepth, taken: map[uuid.UUID]bool{}}
	roots, err := f.add(t.Nodes, 1)
	if err != nil {
		return err
	}
	if _, err := f.add(t.Orphans, 1); err != nil {
		return err
	}
	b.Replace(f.nodes, roots)
	return nil
}

type flattener struct {
	maxDepth int
	taken    map[uuid.UUID]bool
	nodes    []*book.Node
}

func (f *flattener) add(nested []node, depth int) (ids []string, err error) {
	for _, from := range nested {
		n, err := from.convert()
		if err != nil {
			return nil, err
		}
		if depth > f.maxDepth {
			return nil, sdk.Errorf(book.CodeTooDeep, "%q is at depth %d; raise the file's max_depth, which is %d",
				n.Title, depth, f.maxDepth)
		}
		id, err := uuid.Parse(from.ID)
		if err != nil || f.taken[id] {
			id = uuid.New()
		}
		f.taken[id], n.ID = true, id.String()
		if n.Children, err = f.add(from.Children, depth+1); err != nil {
			return nil, err
		}
		f.nodes, ids = append(f.nodes, n), append(ids, n.ID)
	}
	return ids, nil
}

func (from node) convert() (*book.Node, error) {
	if from.Title == nil {
		return nil, invalid("a node has no title (its id is %q)", from.ID)
	}
	n := &book.Node{
		Title:       *from.Title,
		Body:        book.Optional(from.Body),
		Placeholder: book.Optional(from.Placeholder),
		Properties:  from.Properties,
	}
	switch strings.ToLower(strings.TrimSpace(from.Type)) {
	case "section":
		n.Type = book.Section
	case "content", "checklist", "reference", "runnable":
		n.Type = book.Content
	default:
		return nil, invalid("%q has the node_type %q; make it section or content", n.Title, from.Type)
	}
	n.Status = cmp.Or(strings.ToLower(strings.TrimSpace(from.Status)), book.Active)
	if n.Status != book.Active && n.Status != book.Draft {
		return nil, invalid("%q has the status %q; make it active or draft", n.Title, from.Status)
	}
	if from.UpdatedAt != "" {
		at, err := time.Parse(time.RFC3339, from.UpdatedAt)
		if err != nil {
			return nil, invalid("%q has the updated_at %q; write it as 2026-03-02T09:00:00Z, or leave it out", n.Title,
				from.UpdatedAt)
		}
		n.UpdatedAt = book.Optional(book.FormatTime(at))
	}
	return n, nil
}

func invalid(format string, args ...any) error {
	return sdk.Errorf(sdk.CodeInvalidArgument, "the file is not an export of a book: "+format, args...)
}
