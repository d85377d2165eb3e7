package dirs

import (
	"errors"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is the text of config.toml, and where recipes.dirs is in it.
type document struct {
	text string
	dirs []string
	// items holds the start and end of each string of the array.
	items [][2]int
	// Each of these is an offset, or 0 if the document has no such thing:
	// inside the array's "[", in the [recipes] header, inside the "{" of an
	// inline recipes table, and at a key that begins with "recipes.".
	array, header, inline, dotted int
	hasDotted                     bool
}

func parse(text string) (*document, error) {
	var config struct {
		Recipes struct{ Dirs []string }
	}
	if _, err := toml.Decode(text, &config); err != nil {
		return nil, err
	}
	d := &document{text: text, dirs: config.Recipes.Dirs}

	// Only this parser gives positions. Spaces in place of a BOM keep them true.
	var p unstable.Parser
	if rest, ok := strings.CutPrefix(text, "\ufeff"); ok {
		text = "   " + rest
	}
	p.Reset([]byte(text))
	var table []string
	for p.NextExpression() {
		node := p.Expression()
		if node.Kind == unstable.KeyValue {
			d.visit(table, node)
			continue
		}
		var end int
		table, _, end = keyOf(node)
		if slices.Equal(table, []string{"recipes"}) {
			d.header = end
		}
	}
	if p.Error() == nil && len(d.items) != len(d.dirs) {
		return nil, errors.New("spell the setting as recipes.dirs, in lower case")
	}
	return d, p.Error()
}

func keyOf(node *unstable.Node) (key []string, start, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if key == nil {
			start = int(part.Raw.Offset)
		}
		key, end = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, start, end
}

func (d *document) visit(table []string, pair *unstable.Node) {
	key, start, end := keyOf(pair)
	inside := end + strings.IndexAny(d.text[end:], "[{") + 1
	switch key = slices.Concat(table, key); {
	case slices.Equal(key, []string{"recipes", "dirs"}):
		d.array = inside
		for items := pair.Value().Children(); items.Next(); {
			raw := items.Node().Raw
			d.items = append(d.items, [2]int{int(raw.Offset), int(raw.Offset + raw.Length)})
		}
	case slices.Equal(key, []string{"recipes"}) && pair.Value().Kind == unstable.InlineTable:
		d.inline = inside
		for members := pair.Value().Children(); members.Next(); {
			d.visit(key, members.Node())
		}
	case len(table) == 0 && key[0] == "recipes":
		d.dotted, d.hasDotted = start, true
	}
}

func (d *document) add(dir string) (*document, error) {
	encoded, err := toml.Marshal(map[string]string{"d": dir})
	if err != nil {
		return nil, err
	}
	item, eol := strings.TrimSpace(strings.TrimPrefix(string(encoded), "d = ")), "\n"
	if strings.Contains(d.text, "\r\n") {
		eol = "\r\n"
	}
	setting := "dirs = [" + item + "]"
	var text string
	switch {
	case len(d.items) > 0:
		text = d.withLastItem(item, eol)
	case d.array > 0:
		text = insert(d.text, d.array, item)
	case d.header > 0:
		text = insert(d.text, d.lineEnd(d.header), eol+setting)
	case d.inline > 0 && d.text[d.skipBlank(d.inline)] == '}':
		text = insert(d.text, d.inline, setting)
	case d.inline > 0:
		text = insert(d.text, d.inline, " "+setting+",")
	case d.hasDotted:
		text = insert(d.text, d.dotted, "recipes."+setting+eol)
	case d.text == "":
		text = "[recipes]" + eol + setting + eol
	default:
		text = d.text + eol + "[recipes]" + eol + setting + eol
	}
	return verified(text, append(slices.Clone(d.dirs), dir))
}

// withLastItem gives the item a line of its own if the one before has one.
func (d *document) withLastItem(item, eol string) string {
	start, end := d.items[len(d.items)-1][0], d.items[len(d.items)-1][1]
	indent, lineEnd, next := d.text[d.lineStart(start):start], d.lineEnd(end), d.skipBlank(end)
	switch {
	case strings.TrimSpace(indent) != "":
	case d.text[next] == ']' && next > lineEnd:
		return insert(insert(d.text, lineEnd, eol+indent+item), end, ",")
	case d.text[next] == ',' && next < lineEnd && d.skipBlank(next+1) > lineEnd:
		return insert(d.text, lineEnd, eol+indent+item+",")
	}
	return insert(d.text, end, ", "+item)
}

// remove takes out item i with one comma, and its line if nothing else is on it.
func (d *document) remove(i int) (*document, error) {
	start, end := d.items[i][0], d.items[i][1]
	comma := d.skipBlank(end)
	if d.text[comma] != ',' && i > 0 {
		comma = d.skipBlank(d.items[i-1][1])
	}
	switch {
	case d.text[comma] != ',':
		comma = -1
	case comma >= end && strings.Trim(d.text[end:comma], " \t") == "":
		end, comma = len(d.text)-len(strings.TrimLeft(d.text[comma+1:], " \t")), -1
	case comma < start && strings.Trim(d.text[comma+1:start], " \t") == "":
		start, comma = comma, -1
	}
	if from, to := d.lineStart(start), d.lineEnd(end); strings.TrimSpace(d.text[from:start]+d.text[end:to]) == "" {
		start, end = from, to+strings.IndexByte(d.text[to:], '\n')+1
	}
	text := d.text[:start] + d.text[end:]
	if comma >= end {
		comma -= end - start
	}
	if comma >= 0 {
		text = text[:comma] + text[comma+1:]
	}
	return verified(text, slices.Delete(slices.Clone(d.dirs), i, i+1))
}

// verified parses an edit, so that a mistake in one is never saved.
func verified(text string, want []string) (*document, error) {
	d, err := parse(text)
	if err == nil && !slices.Equal(d.dirs, want) {
		err = errors.New("its layout is not understood")
	}
	return d, err
}

func insert(text string, at int, addition string) string { return text[:at] + addition + text[at:] }

func (d *document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

func (d *document) lineEnd(at int) int { return at + strings.IndexAny(d.text[at:]+"\n", "\r\n") }

// skipBlank returns the first offset from at on that is in no space or comment.
// It is used inside brackets, where there always is one.
func (d *document) skipBlank(at int) int {
	for strings.IndexByte(" \t\r\n#", d.text[at]) >= 0 {
		if d.text[at] == '#' {
			at = d.lineEnd(at)
		}
		at++
	}
	return at
}
