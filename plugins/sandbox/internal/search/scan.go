package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/text"
)

const (
	// bufferSize is small enough to stay in the processor's cache.
	bufferSize = 64 << 10
	// maxLine is the longest line that is searched.
	maxLine = 16 << 20
	// maxShown is how much of a line a result quotes.
	maxShown = 400
	// contextWindow is how far from a line its context is sought.
	contextWindow = 32 << 10
)

var errLongLine = errors.New("it has a line of over 16 MiB")

// A Match is a line that matches.
type Match struct {
	Path   string   `json:"path"`
	Line   int      `json:"line"`
	Text   string   `json:"text"`
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

// A scanner searches one file after another with the same buffers.
type scanner struct {
	ctx    context.Context
	query  Query
	buffer []byte
	window []byte
	next   []int
}

func newScanner(ctx context.Context, q Query) *scanner {
	return &scanner{ctx: ctx, query: q, buffer: make([]byte, bufferSize), next: make([]int, len(q.Pattern.needles))}
}

// A position is the start of a line.
type position struct {
	offset int64
	line   int
}

// scan appends the file's matches to found, until that has more than the query
// wants. A file that is not text has none.
func (s *scanner) scan(f io.ReaderAt, path string, found []Match) ([]Match, error) {
	for at := (position{line: 1}); len(found) <= s.query.MaxResults; {
		n, err := f.ReadAt(s.buffer, at.offset)
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return found, err
		}
		data := s.buffer[:n]
		if at.offset == 0 {
			if !text.IsText(data) {
				break
			}
			data = bytes.TrimPrefix(data, []byte(text.BOM))
			at.offset = int64(n - len(data))
		}
		if last {
			return s.scanLines(f, path, data, at, found), nil
		}
		// The line that the buffer cuts is read again, from its start.
		if data = data[:bytes.LastIndexByte(data, '\n')+1]; len(data) == 0 {
			if len(s.buffer) >= maxLine {
				return found, errLongLine
			}
			s.buffer = make([]byte, 4*len(s.buffer))
		}
		found = s.scanLines(f, path, data, at, found)
		at = position{at.offset + int64(len(data)), at.line + bytes.Count(data, []byte{'\n'})}
		if err := s.ctx.Err(); err != nil {
			return found, err
		}
	}
	return found, nil
}

// scanLines searches data, the whole lines of f that begin at at.
func (s *scanner) scanLines(f io.ReaderAt, path string, data []byte, at position, found []Match) []Match {
	for i := range s.next {
		s.next[i] = -1
	}
	for from, counted := 0, 0; from < len(data) && len(found) <= s.query.MaxResults; {
		hit := s.query.Pattern.candidate(data, from, s.next)
		if hit == len(data) {
			break
		}
		start := from + bytes.LastIndexByte(data[from:hit], '\n') + 1
		line, _, _ := bytes.Cut(data[start:], []byte{'\n'})
		from = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if !s.query.Pattern.re.Match(line) {
			continue
		}
		at.line, counted = at.line+bytes.Count(data[counted:start], []byte{'\n'}), start
		focus := 0
		if len(line) > maxShown {
			focus = s.query.Pattern.re.FindIndex(line)[0]
		}
		m := Match{Path: path, Line: at.line, Text: excerpt(line, focus)}
		if s.query.Context > 0 {
			m.Before, m.After = s.before(f, at.offset+int64(start)), s.after(f, at.offset+int64(from))
		}
		found = append(found, m)
	}
	return found
}

// before returns the lines of context that end at offset.
func (s *scanner) before(f io.ReaderAt, offset int64) (lines []string) {
	start := max(0, offset-contextWindow)
	data := s.read(f, start, offset-start)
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
func (s *scanner) after(f io.ReaderAt, offset int64) (lines []string) {
	for line := range bytes.Lines(s.read(f, offset, contextWindow)) {
		if lines = append(lines, excerpt(withoutEnding(line), 0)); len(lines) == s.query.Context {
			break
		}
	}
	return lines
}

func (s *scanner) read(f io.ReaderAt, offset, size int64) []byte {
	s.window = slices.Grow(s.window[:0], contextWindow)
	n, _ := f.ReadAt(s.window[:size], offset)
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
