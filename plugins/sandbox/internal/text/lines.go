package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

const chunk = 64 << 10

// A Range asks for some lines of a file.
type Range struct {
	// Skip is the number of lines before the first one wanted.
	Skip, Count int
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
}

// Lines returns a range of r's lines. If the first alone is over the budget,
// it is cut, with a marker.
func Lines(ctx context.Context, r io.Reader, want Range) (Excerpt, error) {
	in := bufio.NewReaderSize(r, chunk)
	skipped, err := skipLines(ctx, in, want.Skip)
	got := Excerpt{Skipped: skipped}
	var out strings.Builder
	var line []byte
	for err == nil && got.Lines < want.Count {
		var length int64
		if line, length, err = readLine(ctx, in, line[:0], want.Budget); err != nil {
			break
		}
		prefix := ""
		if want.Numbered {
			prefix = fmt.Sprint(want.Skip+got.Lines+1, ": ")
		}
		if got.Lines > 0 {
			if got.More = int64(out.Len()+1+len(prefix))+length > int64(want.Budget); got.More {
				break
			}
			out.WriteByte('\n')
		}
		out.WriteString(prefix)
		if length > int64(len(line)) {
			fmt.Fprintf(&out, "%s… [truncated: this line has %d bytes]", bytes.ToValidUTF8(line, nil), length)
		} else {
			out.Write(line)
		}
		got.Lines++
	}
	if got.Text = out.String(); errors.Is(err, io.EOF) {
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

// readLine appends at most keep bytes of the next line to line, and returns
// its whole length without its ending.
func readLine(ctx context.Context, in *bufio.Reader, line []byte, keep int) (_ []byte, length int64, err error) {
	for more := true; more; {
		var part []byte
		if part, more, err = in.ReadLine(); err != nil {
			if length > 0 && errors.Is(err, io.EOF) {
				err = nil
			}
			break
		}
		line, length = append(line, part[:min(len(part), keep-len(line))]...), length+int64(len(part))
		if more && ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
	}
	return line, length, err
}

// Tail returns the last count lines of r, or as much of their end as fits the budget.
func Tail(r *io.SectionReader, count, budget int) (Excerpt, error) {
	start := max(0, r.Size()-int64(budget))
	data := make([]byte, r.Size()-start)
	n, err := r.ReadAt(data, start)
	if err != nil && !errors.Is(err, io.EOF) || n == 0 || count == 0 {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return Excerpt{}, err
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(data[:n]), "\r\n", "\n"), "\n"), "\n")
	more := start > 0 && len(lines) <= count
	if more && len(lines) > 1 {
		lines = lines[1:] // its start was not read
	}
	lines = lines[max(0, len(lines)-count):]
	return Excerpt{Text: strings.Join(lines, "\n"), Lines: len(lines), More: more}, nil
}
