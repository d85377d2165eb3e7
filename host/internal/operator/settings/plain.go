package settings

import (
	"encoding/json"
	"slices"
	"strings"
)

// A plainDocument is a file that has no keys. Its one value is its whole text, and its items are its lines.
type plainDocument struct{ text string }

func (d *plainDocument) String() string { return d.text }

func (d *plainDocument) value([]string) (any, bool) { return d.text, d.text != "" }

func (d *plainDocument) Literal([]string) (string, bool) { return d.text, d.text != "" }

func (d *plainDocument) literalOf(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text) // Apply notices a value that is no string
	return text
}

func (d *plainDocument) lines() (lines []any) {
	for line := range strings.Lines(d.text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func (d *plainDocument) Set(_ []string, text string) error {
	d.text = text
	return nil
}

func (d *plainDocument) Delete([]string) error { return d.Set(nil, "") }

// Append leaves a file that had no last line ending without one, so that Remove gives back the same bytes.
func (d *plainDocument) Append(_ []string, line string) error {
	if d.text == "" || strings.HasSuffix(d.text, "\n") {
		return d.Set(nil, d.text+line+newlineOf(d.text))
	}
	return d.Set(nil, d.text+newlineOf(d.text)+line)
}

func (d *plainDocument) Remove(_ []string, i int) error {
	lines := slices.Collect(strings.Lines(d.text))
	if i > 0 && !strings.HasSuffix(lines[i], "\n") {
		lines[i-1] = strings.TrimRight(lines[i-1], "\r\n")
	}
	return d.Set(nil, strings.Join(slices.Delete(lines, i, i+1), ""))
}
