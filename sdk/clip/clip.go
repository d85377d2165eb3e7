// Package clip bounds text by keeping its head and its tail. Use it for a
// program's output, and for a user's text that goes into a message.
package clip

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// These mark a cut, for code that must find one. [Line] ends in Ellipsis. The
// marker of [String] begins with MarkerStart and ends with MarkerEnd.
const (
	Ellipsis    = "…"
	MarkerStart = "\n\n--- [truncated: "
	MarkerEnd   = " bytes] ---\n\n"
)

// String returns s if it has at most limit bytes. Otherwise it returns the
// first and last limit/2 bytes, cut on UTF-8 boundaries, around a marker that
// gives the full size.
func String(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := max(limit, 0) / 2
	return Join(s[:half], s[len(s)-half:], int64(len(s)))
}

// Join is [String] for a text of total bytes of which only the two ends are at hand.
func Join(head, tail string, total int64) string {
	half := len(head)
	for i := len(head) - 1; i >= 0 && i > len(head)-utf8.UTFMax; i-- {
		if utf8.RuneStart(head[i]) {
			if !utf8.FullRuneInString(head[i:]) {
				head = head[:i]
			}
			break
		}
	}
	for i := 1; i < utf8.UTFMax && tail != "" && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	sizes := fmt.Sprintf("%d bytes total, showing first/last ~%d", total, half)
	return head + MarkerStart + sizes + MarkerEnd + tail
}

// A Buffer is a writer that keeps what String would keep of all that is
// written to it, in memory proportional to the limit. It is not safe for
// concurrent use.
type Buffer struct {
	limit int
	total int64
	head  []byte // the first limit/2 bytes
	tail  []byte // ends with the latest bytes after those
}

// NewBuffer returns a Buffer that keeps at most limit bytes.
func NewBuffer(limit int) *Buffer { return &Buffer{limit: max(limit, 0)} }

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	written := len(p)
	b.total += int64(written)
	n := min(len(p), b.limit/2-len(b.head))
	b.head, p = append(b.head, p[:n]...), p[n:]

	keep := b.limit - b.limit/2
	if len(p) >= keep {
		b.tail, p = b.tail[:0], p[len(p)-keep:]
	} else if len(b.tail) > 2*keep {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-keep:]...)
	}
	b.tail = append(b.tail, p...)
	return written, nil
}

// Total returns the number of bytes written.
func (b *Buffer) Total() int64 { return b.total }

// Truncated reports whether String leaves something out.
func (b *Buffer) Truncated() bool { return b.total > int64(b.limit) }

// String returns the text kept. Its bytes are as written, valid UTF-8 or not.
func (b *Buffer) String() string {
	if !b.Truncated() {
		return string(b.head) + string(b.tail)
	}
	return Join(string(b.head), string(b.tail[len(b.tail)-b.limit/2:]), b.total)
}

// Line shortens s to at most limit bytes and an ellipsis, for use in a message.
func Line(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + Ellipsis
}
