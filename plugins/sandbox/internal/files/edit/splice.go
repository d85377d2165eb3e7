package edit

import (
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
)

// A splicer replaces parts of a file's text, from its start to its end. The parts
// are found in text, which may have LF where the file has CRLF, and an LF that is
// added there is written as the lines around it end.
type splicer struct {
	content, text string
	// crlf holds the offsets in text of the LFs that lost a CR.
	crlf  []int
	limit int

	out   strings.Builder
	count int
	// copied is how much of content is in out, and lineEnd where the line of the last part ends in text.
	copied, lineEnd int
}

// newSplicer returns a splicer whose outcome may have limit bytes. With literal,
// its text is the content as it is.
func newSplicer(content string, literal bool, limit int) *splicer {
	s := &splicer{content: content, text: content, limit: limit, lineEnd: -1}
	if !literal {
		s.text = toLF(content)
	}
	for from := 0; len(s.text)+len(s.crlf) < len(content); from += len("\r\n") {
		from += strings.Index(content[from:], "\r\n")
		s.crlf = append(s.crlf, from-len(s.crlf))
	}
	return s
}

// replace puts added in place of text[start:end], and reports whether there is room to go on.
func (s *splicer) replace(start, end int, added string) bool {
	if s.lineEnd < start {
		rest, _, _ := strings.Cut(s.text[start:], "\n")
		s.lineEnd = start + len(rest)
	}
	if strings.Contains(added, "\n") && s.wasCRLF(s.lineEnd) {
		added = ToCRLF(added)
	}
	s.out.WriteString(s.content[s.copied:s.source(start)])
	s.out.WriteString(added)
	s.copied = s.source(end)
	s.count++
	return s.out.Len() <= s.limit
}

// finish returns the new content, and the number of replacements.
func (s *splicer) finish() (string, int, error) {
	s.out.WriteString(s.content[s.copied:])
	if s.out.Len() > s.limit {
		const problem = "the edit would make the file larger than %d bytes ([sandbox] max_file)"
		return "", 0, sdk.Errorf(sdk.CodeTooLarge, problem, s.limit)
	}
	return s.out.String(), s.count, nil
}

// source converts an offset in text to one in content.
func (s *splicer) source(offset int) int {
	before, _ := slices.BinarySearch(s.crlf, offset)
	return offset + before
}

// wasCRLF tells how the line ended whose LF is at offset. The end of the text
// stands for the last ending that there is.
func (s *splicer) wasCRLF(offset int) bool {
	if len(s.crlf) > 0 && offset == len(s.text) {
		return !strings.Contains(s.text[s.crlf[len(s.crlf)-1]+1:], "\n")
	}
	_, found := slices.BinarySearch(s.crlf, offset)
	return found
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// ToCRLF returns text with CRLF for each line ending.
func ToCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }
