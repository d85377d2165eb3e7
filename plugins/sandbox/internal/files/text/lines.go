package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const chunk = 64 << 10

// A Range asks for some lines of a file.
type Range struct {
	// Skip is the number of lines before the first one wanted.
	Skip, Count int
	// Offset is the number of bytes to leave out at the start of the first line.
	Offset int
	// Numbered puts "N: " before each line.
	Numbered bool
	// Budget bounds the bytes of the excerpt.
	Budget int
}

// An Excerpt is lines of a file, joined by LF, with no ending after the last.
type Excerpt struct {
	Text  string
	Lines int
	// Skipped is less than Range.Skip if the file ended first.
	Skipped int
	// More means that the budget left out lines that were asked for.
	More bool
	// CutAt, if not 0, is the Offset at which to go on in the only line, which has
	// Length bytes and did not fit.
	CutAt, Length int64
}

// Lines returns a range of r's lines. If the first alone is over the budget,
// it is cut between two characters.
func Lines(ctx context.Context, r io.Reader, want Range) (Excerpt, error) {
	in := bufio.NewReaderSize(r, chunk)
	skipped, err := skipLines(ctx, in, want.Skip)
	got := Excerpt{Skipped: skipped}
	var out strings.Builder
	var line []byte
	for err == nil && got.Lines < want.Count {
		var length int64
		if line, length, err = readLine(ctx, in, line[:0], want.Offset, want.Budget); err != nil {
			break
		}
		offset := min(int64(want.Offset), length)
		if got.Lines == 0 {
			got.Length = length
		}
		want.Offset, length = 0, length-offset
		prefix := ""
		if want.Numbered {
			prefix = fmt.Sprint(want.Skip+got.Lines+1, ": ")
		}
		if got.Lines > 0 {
			got.More = int64(out.Len()+1+len(prefix))+length > int64(want.Budget)
			if got.More {
				break
			}
			out.WriteByte('\n')
		}
		out.WriteString(prefix)
		got.Lines++
		isCut := length > int64(len(line))
		if isCut {
			line = WithoutPartialEnd(line)
			got.CutAt = offset + int64(len(line))
		}
		if offset > 0 {
			line = withoutPartialStart(line)
		}
		out.Write(line)
		if isCut {
			break
		}
	}
	got.Text = out.String()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return got, err
}

// skipLines passes n lines, and returns how many there were.
func skipLines(ctx context.Context, in *bufio.Reader, n int) (skipped int, err error) {
	for inLine := false; skipped < n; {
		if err := ctx.Err(); err != nil {
			return skipped, err
		}
		data, err := in.Peek(chunk)
		if len(data) == 0 {
			if inLine {
				skipped++
			}
			return skipped, err
		}
		used := len(data)
		if count := bytes.Count(data, []byte{'\n'}); skipped+count < n {
			skipped += count
		} else {
			for used = 0; skipped < n; skipped++ {
				used += bytes.IndexByte(data[used:], '\n') + 1
			}
		}
		inLine = data[used-1] != '\n'
		_, _ = in.Discard(used)
	}
	return skipped, nil
}

// readLine appends at most keep bytes of the next line to line, after the first
// skip, and returns its whole length without its ending.
func readLine(ctx context.Context, in *bufio.Reader, line []byte, skip, keep int) (_ []byte, length int64, err error) {
	for more := true; more; {
		var part []byte
		if part, more, err = in.ReadLine(); err != nil {
			if length > 0 && errors.Is(err, io.EOF) {
				err = nil
			}
			break
		}
		length += int64(len(part))
		skipped := min(skip, len(part))
		skip, part = skip-skipped, part[skipped:]
		line = append(line, part[:min(len(part), keep-len(line))]...)
		if more && ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
	}
	return line, length, err
}

// Tail returns the last count lines of f, or as much of their end as fits the budget.
func Tail(f *File, count, budget int) (Excerpt, error) {
	end, isCut, err := f.End(budget)
	if err != nil || end == "" || count == 0 {
		return Excerpt{}, err
	}
	if isCut {
		end = string(withoutPartialStart([]byte(end)))
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(end, "\r\n", "\n"), "\n"), "\n")
	more := isCut && len(lines) <= count
	if more && len(lines) > 1 {
		lines = lines[1:] // its start was not read
	}
	lines = lines[max(0, len(lines)-count):]
	return Excerpt{Text: strings.Join(lines, "\n"), Lines: len(lines), More: more}, nil
}

// withoutPartialStart drops the end of a character whose start was cut off.
func withoutPartialStart(text []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// WithoutPartialEnd drops the start of a character whose end was cut off.
func WithoutPartialEnd(text []byte) []byte {
	for i := len(text) - 1; i > 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}
