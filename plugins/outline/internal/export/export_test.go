package export

import (
	"bytes"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/outline/internal/book"
)

const sample = `{"title":"Kit","max_depth":3,"nodes":[
	{"title":"Pack","node_type":"Section","body":"Lead","children":[
		{"title":"Tent","node_type":"checklist","placeholder":"colour","body":"- pegs\r\n  * [x] poles\n~~~\n- code\n~~~"}]},
	{"title":"Go","node_type":"section"}]}`

func load(data []byte) (*book.Book, error) {
	tree, err := Parse(data)
	if err != nil {
		return nil, err
	}
	b := book.New("", book.DefaultDepth)
	return b, tree.Replace(b)
}

func TestMarkdown(t *testing.T) {
	b, err := load([]byte("\uFEFF" + sample))
	if err != nil {
		t.Fatal(err)
	}
	want := "# Kit\n\n## Pack\n\n  Lead\n\n  - [ ] Tent\n    - [ ] pegs\n      - [x] poles\n    ~~~\n    - code\n" +
		"    ~~~\n    > colour: ___\n\n## Go\n\n"
	if got := string(Markdown(b, nil, true)); got != want {
		t.Errorf("got %q", got)
	}
	got := string(Markdown(b, b.Children(nil)[0], false))
	if !strings.HasPrefix(got, "# Pack\n\nLead\n\n- [ ] Tent\n") || strings.Contains(got, "colour") {
		t.Errorf("the subtree is %q", got)
	}
}

func TestFileStem(t *testing.T) {
	for title, want := range map[string]string{
		"A  b/c": "A_b_c", "レジ (1)": "レジ_(1)", "../..": "untitled", ".env": "env", "a...b": "a_.b",
	} {
		if got := FileStem(title); got != want {
			t.Errorf("%q: got %q, want %q", title, got, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := load(data)
		if err != nil {
			return
		}
		first, _ := JSON(b, nil)
		if b, err = load(first); err != nil {
			t.Fatal(err)
		}
		if second, _ := JSON(b, nil); !bytes.Equal(first, second) {
			t.Fatalf("%s became %s", first, second)
		}
	})
}
