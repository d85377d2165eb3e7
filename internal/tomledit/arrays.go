package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Append adds an item to the end of the array at key, which it makes if there is none.
func (d *Document) Append(key []string, literal string) error {
	if _, ok := d.find(key); !ok {
		return d.Set(key, "["+literal+"]")
	}
	array, err := d.array(key)
	if err != nil {
		return err
	}
	if len(array.items) == 0 {
		return d.become(insert(d.text, array.valueStart+len("["), literal), key)
	}
	return d.become(d.withItemAfter(array.items[len(array.items)-1], literal), key)
}

// withItemAfter gives the new item a line of its own if the last one has one.
func (d *Document) withItemAfter(last span, literal string) string {
	indent, lineEnd, next := d.text[d.lineStart(last.start):last.start], d.lineEnd(last.end), d.skipBlank(last.end)
	line := d.newline() + indent + literal
	switch {
	case strings.TrimSpace(indent) != "":
	case d.text[next] == ']' && next > lineEnd:
		return insert(insert(d.text, lineEnd, line), last.end, ",")
	case d.text[next] == ',' && next < lineEnd && d.skipBlank(next+1) > lineEnd:
		return insert(d.text, lineEnd, line+",")
	}
	return insert(d.text, last.end, ", "+literal)
}

// Remove takes item i out of the array at key, with one comma, and with its line if nothing else is on it.
func (d *Document) Remove(key []string, i int) error {
	array, err := d.array(key)
	if err != nil {
		return err
	}
	if i >= len(array.items) {
		return fmt.Errorf("%s has no item %d", toml.Key(key), i+1)
	}
	start, end := array.items[i].start, array.items[i].end
	comma := d.skipBlank(end)
	if d.text[comma] != ',' && i > 0 {
		comma = d.skipBlank(array.items[i-1].end)
	}
	// A comma that is next to the item goes with it. One that a comment or a line ending parts from it goes alone.
	const noComma = -1
	switch {
	case d.text[comma] != ',':
		comma = noComma
	case comma >= end && strings.Trim(d.text[end:comma], " \t") == "":
		end, comma = len(d.text)-len(strings.TrimLeft(d.text[comma+1:], " \t")), noComma
	case comma < start && strings.Trim(d.text[comma+1:start], " \t") == "":
		start, comma = comma, noComma
	}
	if from, to := d.lineStart(start), d.lineEnd(end); strings.TrimSpace(d.text[from:start]+d.text[end:to]) == "" {
		start, end = from, to+strings.IndexByte(d.text[to:], '\n')+1
	}
	text := d.text[:start] + d.text[end:]
	if comma >= end {
		comma -= end - start
	}
	if comma != noComma {
		text = text[:comma] + text[comma+1:]
	}
	return d.become(text, key)
}

func (d *Document) array(key []string) (pair, error) {
	p, ok := d.find(key)
	if !ok || p.kind != unstable.Array || slices.Contains(p.items, span{}) {
		return p, fmt.Errorf("%s is not a list of simple values", toml.Key(key))
	}
	return p, nil
}
