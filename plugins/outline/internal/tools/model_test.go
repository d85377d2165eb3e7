package tools

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk/sdktest"
)

// A model is a node as plainly as can be. The book itself is one too.
type model struct {
	Title    string   `json:"title"`
	Body     string   `json:"body"`
	Status   string   `json:"status"`
	Children []*model `json:"children"`
}

// A spot is a model with its number, which is empty for the book.
type spot struct {
	*model
	parent *model
	number string
	depth  int
}

func (s spot) all() []spot {
	spots := []spot{s}
	for i, child := range s.Children {
		spots = append(spots,
			spot{child, s.model, strings.TrimPrefix(fmt.Sprintf("%s-%d", s.number, i+1), "-"), s.depth + 1}.all()...)
	}
	return spots
}

func (m *model) insert(child *model, position int) {
	m.Children = slices.Insert(m.Children, min(max(position, 0), len(m.Children)), child)
}

func (s spot) detach() {
	s.parent.Children = slices.DeleteFunc(s.parent.Children, func(m *model) bool { return m == s.model })
	if len(s.parent.Children) == 0 {
		s.parent.Children = nil
	}
}

func TestRandomEditsAgainstAModel(t *testing.T) {
	const maxDepth = 3
	h, books := sdktest.New(t, Plugin()), 0
	rapid.Check(t, func(rt *rapid.T) {
		call := func(tool string, in args, code string) {
			if reply := h.Call(tool, in); reply.Code != code {
				rt.Fatalf("%s %v: want %q, got %q: %s", tool, in, code, reply.Code, reply.Text)
			}
		}
		start := func() string {
			books++
			call("outline_init", args{"slug": fmt.Sprint("b", books), "title": "T", "max_depth": maxDepth}, "")
			return fmt.Sprint("b", books, ".json")
		}
		top, file := spot{model: &model{}}, start()
		place := func() (spot, int) {
			return rapid.SampledFrom(top.all()).Draw(rt, "parent"), rapid.IntRange(-1, 4).Draw(rt, "position")
		}
		node := func() spot {
			if len(top.Children) == 0 {
				rt.Skip("the book is empty")
			}
			return rapid.SampledFrom(top.all()[1:]).Draw(rt, "node")
		}
		create := func(rt *rapid.T) {
			parent, position := place()
			m := &model{
				Title:  rapid.StringN(1, 5, -1).Draw(rt, "title"),
				Body:   rapid.String().Draw(rt, "body"),
				Status: book.Active,
			}
			in := args{"title": m.Title, "body": m.Body, "node_type": "content", "parent": parent.number, "position": position}
			if parent.depth == maxDepth {
				call("outline_node_create", in, book.CodeTooDeep)
				return
			}
			call("outline_node_create", in, "")
			parent.insert(m, position)
		}
		rt.Repeat(map[string]func(*rapid.T){
			"create": create, "create more": create, "create yet more": create,
			"update": func(rt *rapid.T) {
				n := node()
				n.Body, n.Status = rapid.SampledFrom([]string{"", `a\nb`, "a\r\n"}).Draw(rt, "body"), book.Draft
				call("outline_node_update", args{"node_id": n.number, "body": n.Body, "status": n.Status}, "")
			},
			"remove": func(*rapid.T) {
				n := node()
				call("outline_node_move", args{"node_id": n.number, "action": "remove"}, "")
				n.detach()
			},
			"move": func(*rapid.T) {
				n, code := node(), ""
				parent, position := place()
				if slices.ContainsFunc(n.all(), func(s spot) bool { return s.model == parent.model }) {
					code = book.CodeCycle
				} else if slices.ContainsFunc(n.all(), func(s spot) bool { return parent.depth+1+s.depth-n.depth > maxDepth }) {
					code = book.CodeTooDeep
				}
				call("outline_node_move",
					args{"node_id": n.number, "action": "move", "new_parent": parent.number, "position": position},
					code)
				if code == "" {
					n.detach()
					parent.insert(n.model, position)
				}
			},
			"": func(rt *rapid.T) {
				b, err := book.Parse([]byte(sdktest.ReadFile(t, shelf.Dir(), file)))
				if err != nil || b.Len() != len(top.all())-1 || !reflect.DeepEqual(models(b, nil), top.Children) {
					want, _ := json.Marshal(top.Children)
					rt.Fatalf("the book is %s (%v), and the model %s", sdktest.ReadFile(t, shelf.Dir(), file), err, want)
				}
			},
		})

		call("outline_dump", args{"output_dir": ".", "format": "json", "overwrite": true}, "")
		twin := start()
		call("outline_import", args{"file_path": "T.json"}, "")
		_, want, _ := strings.Cut(sdktest.ReadFile(t, shelf.Dir(), file), `"title"`)
		if _, got, _ := strings.Cut(sdktest.ReadFile(t, shelf.Dir(), twin), `"title"`); got != want {
			rt.Fatalf("export and import made %s of %s", got, want)
		}
	})
}

func models(b *book.Book, parent *book.Node) (found []*model) {
	for _, n := range b.Children(parent) {
		found = append(found, &model{n.Title, string(n.Body), n.Status, models(b, n)})
	}
	return found
}
