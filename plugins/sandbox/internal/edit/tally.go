package edit

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk/clip"
)

const (
	// maxKinds bounds the different replacements that a Tally tells apart.
	maxKinds = 8
	// maxWordPart bounds the text that is kept from each side of a match.
	maxWordPart = 40
	// maxSide bounds each side of a line in a Tally's text.
	maxSide = 120
)

// A Tally counts replacements by the words that they changed. So a rename takes
// one line, and a match inside a longer name stands out on a line of its own.
type Tally struct {
	kinds  []kind
	others int
}

// A kind is a change from one text to another, and how often it was made.
type kind struct {
	before, after string
	count         int
}

// add notes that text[start:end] is replaced with added.
func (t *Tally) add(text []byte, start, end int, added string) {
	left, right := text[max(start-maxWordPart, 0):start], text[end:min(end+maxWordPart, len(text))]
	left = left[len(bytes.TrimRightFunc(left, isInWord)):]
	right = right[:len(right)-len(bytes.TrimLeftFunc(right, isInWord))]
	before := string(text[start-len(left) : end+len(right)])
	after := string(left) + added + string(right)
	for i, k := range t.kinds {
		if k.before == before && k.after == after {
			t.kinds[i].count++
			return
		}
	}
	if len(t.kinds) == maxKinds {
		t.others++
		return
	}
	t.kinds = append(t.kinds, kind{before, after, 1})
}

func isInWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// String returns a line for each kind of replacement.
func (t Tally) String() string {
	var out strings.Builder
	for _, k := range t.kinds {
		fmt.Fprintf(&out, "%q -> %q: %d\n", clip.Line(k.before, maxSide), clip.Line(k.after, maxSide), k.count)
	}
	if t.others > 0 {
		fmt.Fprintf(&out, "other text: %d\n", t.others)
	}
	return out.String()
}
