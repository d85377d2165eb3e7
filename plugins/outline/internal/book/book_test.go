package book

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// stored makes a book's JSON of its roots and of nodes written as "id>children".
func stored(roots string, nodes ...string) []byte {
	list := func(ids string) []byte { return marshal(strings.Split(ids, "")) }
	for i, n := range nodes {
		id, children, _ := strings.Cut(n, ">")
		nodes[i] = fmt.Sprintf(`%q:{"id":%[1]q,"parent":%[1]q,"title":%[1]q,"children":%s}`, id, list(children))
	}
	return fmt.Appendf(nil, `{"max_depth":4,"root_nodes":%s,"nodes":{%s}}`, list(roots), strings.Join(nodes, ","))
}

func shape(b *Book) (text string) {
	for p := range b.All() {
		text += fmt.Sprintf("%s%s=%s ", strings.Repeat(">", p.Level), p.ID, p.Number)
	}
	return text
}

func TestBrokenLinksLoseNoNode(t *testing.T) {
	for want, data := range map[string][]byte{
		"a=1 z= >b= ":     stored("a", "a>", "z>zb", "b>"),
		"y= >x= >>a= ":    stored("", "a>", "y>x", "x>a"),
		"x= >y= >a= ":     stored("", "a>", "x>ya", "y>x"),
		"a=1 >c=1-1 b=2 ": stored("a?ba", "a>cac", "b>c", "c>a"),
	} {
		b, err := Parse(data)
		if err != nil || shape(b) != want {
			t.Errorf("%s: got %q, %v; want %q", data, shape(b), err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stored("a?ba", "a>cac", "b>c", "c>a", "x>y", "y>x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Parse(data)
		if err != nil {
			return
		}
		count := 0
		for p := range b.All() {
			count++
			if b.Number(p.Node) != p.Number {
				t.Fatalf("%s is both %s and %s", p.ID, p.Number, b.Number(p.Node))
			}
		}
		encoded := b.Encode()
		again, err := Parse(encoded)
		if err != nil || count != b.Len() || shape(again) != shape(b) || !bytes.Equal(again.Encode(), encoded) {
			t.Fatalf("%s did not read back: %v", encoded, err)
		}
	})
}
