package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
)

// volumes returns the whole shelf, and a test for the books that were asked for.
func (in inBook) volumes() (all []shelf.Volume, wanted func(shelf.Volume) bool, err error) {
	var only shelf.Volume
	if in.Book != "" {
		if only, err = shelf.Find(in.Book); err != nil {
			return nil, nil, err
		}
	}
	all, err = shelf.List()
	return all, func(v shelf.Volume) bool { return in.Book == "" || v == only }, err
}

func listShelf(_ context.Context, s *sdk.Session, in inBook) (string, error) {
	volumes, wanted, err := in.volumes()
	if err != nil || len(volumes) == 0 {
		return "Shelf is empty. outline_init creates a book.", err
	}
	selected, err := selection(s).Read()
	var out strings.Builder
	fmt.Fprintf(&out, "# Shelf (%d books)\n\n", len(volumes))
	for i, v := range volumes {
		if !wanted(v) {
			continue
		}
		b, err := v.Read()
		if err != nil {
			b = book.New("(failed to load)", 0)
		}
		fmt.Fprintf(&out, "%d. %s", i+1, describe(v, b))
		if v.Slug == selected {
			out.WriteString(" ★")
		}
		out.WriteByte('\n')
	}
	return out.String() + warning(err), nil
}

func describe(v shelf.Volume, b *book.Book) string {
	return fmt.Sprintf(`%s — "%s" (%d nodes)`, v.Slug, book.OneLine(b.Title), b.Len())
}

type initArgs struct {
	Slug     string `json:"slug,omitempty" pattern:"^[A-Za-z0-9_-]+$" max:"128" desc:"Required, unless given as book"`
	Book     string `json:"book,omitempty" pattern:"^[A-Za-z0-9_-]+$" max:"128" desc:"The same as slug"`
	Title    string `json:"title" min:"1" desc:"The book's title"`
	MaxDepth int    `json:"max_depth" default:"4" min:"0" max:"255" desc:"How many levels the tree may have"`
}

func initBook(ctx context.Context, s *sdk.Session, in initArgs) (string, error) {
	slug := cmp.Or(in.Slug, in.Book)
	if slug == "" || slug != cmp.Or(in.Book, slug) {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "give the new book one name, as slug")
	}
	if err := shelf.Create(ctx, slug, book.New(in.Title, in.MaxDepth)); err != nil {
		return "", err
	}
	return fmt.Sprintf("Created book: '%s' (slug: %s, max_depth: %d). Auto-selected.", in.Title, slug,
		in.MaxDepth), remember(s, slug)
}

type selectArgs struct {
	Book  string `json:"book" min:"1" desc:"Slug, or number on the shelf"`
	Quiet bool   `json:"quiet,omitempty" desc:"Leave out the contents"`
}

func selectBook(_ context.Context, s *sdk.Session, in selectArgs) (string, error) {
	v, b, err := inBook{in.Book}.read(s)
	if err != nil {
		return "", err
	}
	text := "Selected: " + describe(v, b)
	switch {
	case in.Quiet:
	case b.Len() == 0:
		text += "\n(empty)"
	default:
		text += "\n\n" + contents(b, nil, nil)
	}
	return text + injected(b), remember(s, v.Slug)
}

// injected returns the rules that an agent should have in mind with this book.
func injected(b *book.Book) string {
	rules := slices.DeleteFunc(slices.Collect(b.Walk(nil)), func(p book.Place) bool {
		return p.Properties["inject"] != "true" || p.Status == book.Draft
	})
	if len(rules) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n\n---\n# Injected Context (%d rules)\n", len(rules))
	for _, rule := range rules {
		fmt.Fprintf(&out, "\n## %s\n%s\n", book.OneLine(rule.Title), rule.Body)
	}
	return out.String()
}
