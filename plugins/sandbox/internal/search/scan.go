package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"unicode/utf8"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
)

const (
	// bufferSize is small enough to stay in the processor's cache.
	bufferSize = 64 << 10
	// maxLine is the longest line that is searched.
	maxLine = 16 << 20
	// maxWhole bounds a file that must be held whole: to decode it, or to match across lines.
	maxWhole = 64 << 20
)

var (
	errLongLine = errors.New("it has a line of over 16 MiB")
	errTooLarge = errors.New("it is over 64 MiB, which is too large to decode or to search across lines")
	errBinary   = errors.New("it is a binary file")
)

// A scanner searches one file after another with the same buffers.
type scanner struct {
	ctx     context.Context
	query   Query
	matcher *match.Matcher
	buffer  []byte
	window  []byte
	// checksUTF8 says that the query cannot be found in a file of another encoding.
	checksUTF8 bool

	// These are of the current file. room is how many matches are still wanted.
	file    io.ReaderAt
	found   File
	room    int
	notUTF8 bool
}

func newScanner(ctx context.Context, q Query) *scanner {
	return &scanner{
		ctx: ctx, query: q, matcher: q.Pattern.NewMatcher(ctx), buffer: make([]byte, bufferSize),
		checksUTF8: q.Encoding.Name == "" && !text.IsASCII(q.Pattern.Regexp().String()),
	}
}

// A position is the start of a line.
type position struct {
	offset int64
	line   int
}

// scan returns the file's matches, at most room of them unless they are only counted.
func (s *scanner) scan(f io.ReaderAt, path string, room int) (File, error) {
	s.file, s.found, s.room, s.notUTF8 = f, File{Path: path}, room, false
	switch s.query.Output {
	case Files:
		s.room = 1
	case Counts:
		s.room = math.MaxInt
	}
	n, err := f.ReadAt(s.buffer, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return s.found, err
	}
	encoding := s.query.Encoding.For(s.buffer[:n])
	switch {
	case !encoding.Converts() && !text.IsText(s.buffer[:n]):
		err = errBinary
	case encoding.Converts() || s.query.Multiline:
		err = s.scanWhole(n, encoding)
	default:
		err = s.scanInParts(n)
	}
	return s.found, err
}

// scanInParts searches the file a buffer at a time. The buffer has its first n bytes.
func (s *scanner) scanInParts(n int) error {
	data := bytes.TrimPrefix(s.buffer[:n], []byte(text.BOM))
	at := position{offset: int64(n - len(data)), line: 1}
	for n == len(s.buffer) {
		// The line that the buffer cuts is read again, from its start.
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		if len(data) == 0 {
			if err := s.makeRoomForLine(at.offset); err != nil {
				return err
			}
		}
		if err := cmp.Or(s.scanLines(data, at), s.ctx.Err()); err != nil || s.room == 0 {
			return err
		}
		at = position{at.offset + int64(len(data)), at.line + bytes.Count(data, []byte{'\n'})}
		var err error
		if n, err = s.file.ReadAt(s.buffer, at.offset); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		data = s.buffer[:n]
	}
	return s.scanLines(data, at)
}

// makeRoomForLine replaces the buffer by one that holds the line at offset, which has filled it.
func (s *scanner) makeRoomForLine(offset int64) error {
	for length := len(s.buffer); length < maxLine; length += len(s.buffer) {
		n, err := s.file.ReadAt(s.buffer, offset+int64(length))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		end := bytes.IndexByte(s.buffer[:n], '\n')
		if end < 0 && n == len(s.buffer) {
			continue
		}
		if end < 0 {
			end = n
		}
		if length += end; length < maxLine {
			s.buffer = make([]byte, min(length+length/4, maxLine))
			return nil
		}
	}
	return errLongLine
}

// scanWhole searches the file's decoded text. The buffer has its first n bytes.
func (s *scanner) scanWhole(n int, encoding text.Encoding) error {
	data := s.buffer[:n]
	if n == len(s.buffer) {
		if beyond, _ := s.file.ReadAt(make([]byte, 1), maxWhole); beyond > 0 {
			return errTooLarge
		}
		var err error
		if data, err = io.ReadAll(io.NewSectionReader(s.file, 0, maxWhole)); err != nil {
			return err
		}
	}
	if encoding.Converts() {
		data = []byte(encoding.Decode(data))
	}
	if !text.IsText(data) {
		return errBinary
	}
	data = bytes.TrimPrefix(data, []byte(text.BOM))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	s.file = bytes.NewReader(data)
	if s.query.Multiline {
		return s.scanAcrossLines(data)
	}
	return s.scanLines(data, position{line: 1})
}

// scanLines searches data, the whole lines of the file that begin at at.
func (s *scanner) scanLines(data []byte, at position) error {
	s.notUTF8 = s.notUTF8 || s.checksUTF8 && !utf8.Valid(data)
	counted := 0
	return s.matcher.Lines(data, func(line match.Line) bool {
		if s.query.Output == Matches {
			at.line += bytes.Count(data[counted:line.Start], []byte{'\n'})
			counted = line.Start
			focus := 0
			if len(line.Text) > maxShown {
				focus = s.matcher.Focus(line, maxShown*3/4)
			}
			found := Match{Line: at.line, Text: excerpt(line.Text, focus)}
			s.keep(found, at.offset+int64(line.Start), at.offset+int64(line.Next))
		}
		return s.count()
	})
}

// scanAcrossLines searches all of a file's text. Matches that share a line become one.
func (s *scanner) scanAcrossLines(data []byte) error {
	s.notUTF8 = s.checksUTF8 && !utf8.Valid(data)
	if ok, err := s.matcher.Matches(data); !ok {
		return err
	}
	// The lines from start to next are those of the matches that have not been kept yet.
	var start, next, focus, counted int
	line := 1
	flush := func() bool {
		if next == start {
			return true
		}
		if s.query.Output == Matches {
			line += bytes.Count(data[counted:start], []byte{'\n'})
			counted = start
			s.keep(passage(data[start:next], line, focus-start), int64(start), int64(next))
		}
		start = next
		return s.count()
	}
	err := s.matcher.Each(data, func(offsets []int) bool {
		if offsets[0] >= next {
			if !flush() {
				return false
			}
			start, focus = next+bytes.LastIndexByte(data[next:offsets[0]], '\n')+1, offsets[0]
		}
		if last := max(offsets[0], offsets[1]-1); last >= next {
			rest, _, _ := bytes.Cut(data[last:], []byte{'\n'})
			next = min(last+len(rest)+1, len(data))
		}
		return true
	})
	flush()
	return err
}

// count counts a match, and reports whether more are wanted.
func (s *scanner) count() bool {
	s.found.Count++
	s.room--
	return s.room > 0 && s.ctx.Err() == nil
}

// keep adds a match whose lines lie from the offset start up to next.
func (s *scanner) keep(m Match, start, next int64) {
	m.Path = s.found.Path
	if s.query.Context > 0 {
		m.Before, m.After = s.before(start), s.after(next)
	}
	s.found.Matches = append(s.found.Matches, m)
}
