package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
)

const (
	// maxShown is how much of a line a result quotes, and maxShownLines how many lines of one match.
	maxShown, maxShownLines = 400, 50
	// contextWindow is how far from a line its context is sought.
	contextWindow = 32 << 10
)

// A Match is a line that matches or, in a multiline search, a run of lines.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// EndLine is set for a match of several lines. Text has the first maxShownLines of them.
	EndLine int      `json:"end_line,omitempty"`
	Text    string   `json:"text"`
	Before  []string `json:"before,omitempty"`
	After   []string `json:"after,omitempty"`
}

// passage returns the Match of whole lines, of which the first has the number
// first, and a match at the offset focus.
func passage(lines []byte, first, focus int) Match {
	var shown []string
	count := 0
	for line := range bytes.Lines(lines) {
		if count < maxShownLines {
			shown = append(shown, excerpt(bytes.TrimSuffix(line, []byte{'\n'}), focus))
		}
		count, focus = count+1, 0
	}
	m := Match{Line: first, Text: strings.Join(shown, "\n")}
	if count > 1 {
		m.EndLine = first + count - 1
	}
	return m
}

// before returns the lines of context that end at offset.
func (s *scanner) before(offset int64) (lines []string) {
	start := max(0, offset-contextWindow)
	data := s.read(start, offset-start)
	if start == 0 {
		data = bytes.TrimPrefix(data, []byte(text.BOM))
	}
	for len(data) > 0 && len(lines) < s.query.Context {
		i := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
		lines, data = append(lines, excerpt(withoutEnding(data[i:]), 0)), data[:i]
	}
	slices.Reverse(lines)
	return lines
}

// after returns the lines of context that begin at offset.
func (s *scanner) after(offset int64) (lines []string) {
	for line := range bytes.Lines(s.read(offset, contextWindow)) {
		lines = append(lines, excerpt(withoutEnding(line), 0))
		if len(lines) == s.query.Context {
			break
		}
	}
	return lines
}

func (s *scanner) read(offset, size int64) []byte {
	s.window = slices.Grow(s.window[:0], contextWindow)
	n, _ := s.file.ReadAt(s.window[:size], offset)
	return s.window[:n]
}

func withoutEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
}

// excerpt returns line, or the part of a long one around the offset focus.
func excerpt(line []byte, focus int) string {
	if len(line) <= maxShown {
		return string(line)
	}
	boundary := func(i int) int {
		for back := 1; back < utf8.UTFMax && 0 < i && i < len(line) && !utf8.RuneStart(line[i]); back++ {
			i--
		}
		return i
	}
	start := boundary(max(0, focus-maxShown/4))
	end := boundary(min(len(line), start+maxShown))
	shown := string(line[start:end])
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(line) {
		shown += "…"
	}
	return shown
}
