package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Set gives key a value, and makes the tables that lead to it.
func (d *Document) Set(key []string, literal string) error {
	if p, ok := d.find(key); ok {
		return d.become(d.text[:p.valueStart]+literal+d.text[p.end:], key)
	}
	for _, p := range d.pairs {
		if hasPrefix(p.key, key) || hasPrefix(key, p.key) && p.kind != unstable.InlineTable {
			return fmt.Errorf("%s cannot be set, as the file sets %s", toml.Key(key), toml.Key(p.key))
		}
	}
	return d.become(d.withNewPair(key, literal), key)
}

// withNewPair follows the way in which the file already writes the key's table.
func (d *Document) withNewPair(key []string, literal string) string {
	table, newline := key[:len(key)-1], d.newline()
	setting := func(tableLen int) string { return toml.Key(key[tableLen:]).String() + " = " + literal }

	// An inner inline table comes before the one that holds it.
	for _, p := range d.pairs {
		if p.kind == unstable.InlineTable && hasPrefix(key, p.key) {
			inside := p.valueStart + len("{")
			if d.text[d.skipBlank(inside)] == '}' {
				return insert(d.text, inside, setting(len(p.key)))
			}
			return insert(d.text, inside, " "+setting(len(p.key))+",")
		}
	}
	if end, ok := d.tableEnd(table); ok {
		return insert(d.text, d.lineEnd(end), newline+setting(len(table)))
	}
	for _, p := range d.pairs {
		if !p.inline && p.tableLen < len(table) && hasPrefix(p.key, table) {
			return insert(d.text, d.lineStart(p.start), setting(p.tableLen)+newline)
		}
	}
	if len(table) == 0 {
		return insert(d.text, d.lineStart(0), setting(0)+newline)
	}
	added := "[" + toml.Key(table).String() + "]" + newline + setting(len(table)) + newline
	if d.lineStart(0) == len(d.text) {
		return d.text + added
	}
	return d.text + newline + added
}

// tableEnd returns an offset in the last line of a table that has a header. The top table needs a pair instead.
func (d *Document) tableEnd(table []string) (end int, ok bool) {
	for _, h := range d.headers {
		if slices.Equal(h.key, table) {
			end, ok = h.end, true
		}
	}
	for _, p := range d.pairs {
		if !p.inline && slices.Equal(p.key[:p.tableLen], table) {
			end, ok = p.end, true
		}
	}
	return end, ok
}

// Delete removes the pair that sets key, or the header of a table of that key that holds no pair.
// It does nothing if there is neither.
func (d *Document) Delete(key []string) error {
	if p, ok := d.find(key); ok && p.inline {
		return d.become(d.withoutMember(p), key)
	} else if ok {
		return d.become(d.withoutLines(p.span), key)
	}
	for _, h := range d.headers {
		if end, _ := d.tableEnd(key); slices.Equal(h.key, key) && end == h.end {
			return d.become(d.withoutHeader(h), key)
		}
	}
	return nil
}

// withoutLines drops the lines that place touches, with one line ending.
func (d *Document) withoutLines(place span) string {
	before, after := d.text[:d.lineStart(place.start)], d.text[d.lineEnd(place.end):]
	if after == "" {
		return trimNewline(before)
	}
	return before + strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
}

// withoutHeader also drops the line ending that withNewPair puts before a header.
func (d *Document) withoutHeader(h header) string {
	text, start := d.withoutLines(h.span), d.lineStart(h.start)
	if start > len(text) {
		return text
	}
	before, after := trimNewline(text[:start]), text[start:]
	if after == "" || strings.HasSuffix(before, "\n") {
		return before + after
	}
	return text
}

// withoutMember drops a pair of an inline table, with one comma.
func (d *Document) withoutMember(p pair) string {
	before, next := strings.TrimRight(d.text[:p.start], " \t"), d.skipBlank(p.end)
	if d.text[next] == ',' {
		return before + d.text[p.end:next] + d.text[next+1:]
	}
	return strings.TrimSuffix(before, ",") + d.text[p.end:]
}

func trimNewline(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}
