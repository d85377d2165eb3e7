// Package tomledit changes single settings of a TOML file, and keeps every other byte: comments, spacing, a byte
// order mark and line endings.
//
// A key is a list of names from the top of the file. A value is given as a literal, which is its text in TOML.
package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
)

const byteOrderMark = "\ufeff"

// A Document is the text of a valid TOML file, and the place of each setting in it.
type Document struct {
	text    string
	headers []header
	pairs   []pair
}

// A span is a part of the text, from start up to end.
type span struct{ start, end int }

// A header is the line that opens a table. Its span is that of the key.
type header struct {
	span
	key []string
}

// A pair is one "key = value". Its span covers both.
type pair struct {
	span
	// key is the whole key. Its first tableLen names are those of the table that the pair stands in.
	key      []string
	tableLen int
	// valueStart is where the value begins.
	valueStart int
	kind       unstable.Kind
	// inline means that the pair stands between the braces of an inline table.
	inline bool
	// items are the places of an array's items. An item that is itself an array or a table has an empty span.
	items []span
}

// Parse returns the Document of text, or the first fault in it.
func Parse(text string) (*Document, error) {
	d := &Document{text: text}
	if err := d.Decode(&struct{}{}); err != nil {
		return nil, err
	}
	// Only this parser gives positions. Spaces in place of a byte order mark keep them true.
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		text = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	inArrayOfTables := false
	for parser.NextExpression() {
		switch node := parser.Expression(); {
		case node.Kind != unstable.KeyValue:
			key, place := keyOf(node)
			table, inArrayOfTables = key, node.Kind == unstable.ArrayTable
			if !inArrayOfTables {
				d.headers = append(d.headers, header{place, key})
			}
		case !inArrayOfTables:
			d.addPair(table, node, false)
		}
	}
	return d, parser.Error()
}

func (d *Document) addPair(table []string, node *unstable.Node, inline bool) {
	key, keyPlace := keyOf(node)
	p := pair{
		span:       span{keyPlace.start, spanOf(node).end},
		key:        slices.Concat(table, key),
		tableLen:   len(table),
		valueStart: d.skipBlank(d.skipBlank(keyPlace.end) + len("=")),
		kind:       node.Value().Kind,
		inline:     inline,
	}
	for children := node.Value().Children(); children.Next(); {
		switch child := children.Node(); {
		case p.kind == unstable.InlineTable:
			d.addPair(p.key, child, true)
		case child.Kind == unstable.Array || child.Kind == unstable.InlineTable:
			p.items = append(p.items, span{})
		default:
			p.items = append(p.items, spanOf(child))
		}
	}
	d.pairs = append(d.pairs, p)
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func keyOf(node *unstable.Node) (key []string, place span) {
	for parts := node.Key(); parts.Next(); {
		if key == nil {
			place.start = spanOf(parts.Node()).start
		}
		key = append(key, string(parts.Node().Data))
		place.end = spanOf(parts.Node()).end
	}
	return key, place
}

// String returns the text.
func (d *Document) String() string { return d.text }

// Decode stores the document's values in v, as toml.Decode does.
func (d *Document) Decode(v any) error {
	_, err := toml.Decode(d.text, v)
	return err
}

// Literal returns the text of the value at key, if a "key = value" sets it.
func (d *Document) Literal(key []string) (string, bool) {
	p, ok := d.find(key)
	return d.text[p.valueStart:p.end], ok
}

// Quote returns the literal of a string.
func Quote(text string) string {
	encoded, _ := toml.Marshal(map[string]string{"v": text}) // a string always has a literal
	return strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = "))
}

func (d *Document) find(key []string) (pair, bool) {
	i := slices.IndexFunc(d.pairs, func(p pair) bool { return slices.Equal(p.key, key) })
	if i < 0 {
		return pair{}, false
	}
	return d.pairs[i], true
}

// become replaces the document by text. Text that is not valid is refused, so a mistake in an edit is never saved.
func (d *Document) become(text string, key []string) error {
	edited, err := Parse(text)
	if err != nil {
		return fmt.Errorf("%s cannot be changed in this layout: %w", toml.Key(key), err)
	}
	*d = *edited
	return nil
}

func (d *Document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) lineStart(at int) int {
	start := strings.LastIndexByte(d.text[:at], '\n') + 1
	if start == 0 && strings.HasPrefix(d.text, byteOrderMark) {
		return len(byteOrderMark)
	}
	return start
}

// lineEnd returns the offset of the line ending that follows at, or the length of the text.
func (d *Document) lineEnd(at int) int { return at + strings.IndexAny(d.text[at:]+"\n", "\r\n") }

// skipBlank returns the first offset from at on that is in no space or comment.
// It is used only inside a pair, where there always is one.
func (d *Document) skipBlank(at int) int {
	for strings.IndexByte(" \t\r\n#", d.text[at]) >= 0 {
		if d.text[at] == '#' {
			at = d.lineEnd(at)
		}
		at++
	}
	return at
}

func insert(text string, at int, addition string) string { return text[:at] + addition + text[at:] }
