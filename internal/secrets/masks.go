package secrets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
)

const maskStart = "[masked:"

func maskOf(name string) string { return maskStart + name + "]" }

// A needle is a text that must not be shown, and what is shown in its place.
type needle struct{ text, mask string }

// Masks hide the secret values of a project's .env files. The nil Masks hide nothing. They are never changed, and so
// are safe for concurrent use.
type Masks struct {
	// needles has the longest first, so that a value that holds another is masked whole.
	needles []needle
	// clues has a part of each needle that JSON writes as it is.
	clues [][]byte
}

// with returns Masks that also have the given needles.
func (m *Masks) with(more []needle) *Masks {
	if len(more) == 0 {
		return m
	}
	all := slices.Clone(more)
	if m != nil {
		all = slices.Concat(m.needles, more)
	}
	slices.SortStableFunc(all, func(a, b needle) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text))
	})
	grown := &Masks{needles: slices.CompactFunc(all, func(a, b needle) bool { return a.text == b.text })}
	for _, n := range grown.needles {
		var longest string
		for run := range strings.FieldsFuncSeq(n.text, func(r rune) bool { return r > 'z' || !isAlphanumeric(byte(r)) }) {
			if len(run) > len(longest) {
				longest = run
			}
		}
		grown.clues = append(grown.clues, []byte(longest))
	}
	return grown
}

// Text returns text with each secret value masked.
func (m *Masks) Text(text string) string {
	if m == nil {
		return text
	}
	var pairs []string
	for _, n := range m.needles {
		if strings.Contains(text, n.text) {
			pairs = append(pairs, n.text, n.mask)
		}
	}
	if pairs != nil {
		text = strings.NewReplacer(pairs...).Replace(text)
	}
	return m.maskPieces(text)
}

// JSON returns data with each secret value in its strings masked. The rest of it stays byte for byte.
func (m *Masks) JSON(data []byte) []byte {
	if m == nil || !m.mayBeIn(data) {
		return data
	}
	masked := make([]byte, 0, len(data))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(masked, data...)
		}
		end := start + 1
		for end < len(data) && data[end] != '"' {
			if data[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end+1, len(data))
		masked = append(append(masked, data[:start]...), m.literal(data[start:end])...)
		data = data[end:]
	}
}

// literal masks one JSON string, with its quotes.
func (m *Masks) literal(quoted []byte) []byte {
	var text string
	if !m.mayBeIn(quoted) || json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	if masked := m.Text(text); masked != text {
		quoted, _ = sdk.Marshal(masked) // any string can be encoded
	}
	return quoted
}

func (m *Masks) mayBeIn(data []byte) bool {
	return mayBeCut(data) || slices.ContainsFunc(m.clues, func(clue []byte) bool { return bytes.Contains(data, clue) })
}
