package edit

import (
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/lds/lds/sdk/clip"
)

const (
	// maxKinds bounds the different changes that a Tally tells apart.
	maxKinds = 8
	// maxWordPart bounds the text that is kept from each side of a match.
	maxWordPart = 40
	// maxSide bounds each side of a line in a Tally's text.
	maxSide = 120
)

// A Tally counts replacements by the words that they changed. So a rename takes
// one line, and a match inside a longer name stands out on a line of its own.
type Tally struct {
	kinds  []wordChange
	others int
}

// A wordChange is a change from one text to another, and the replacements that made it.
type wordChange struct {
	before, after string
	count         int
}

// A span is a match, from start up to end, and the text that takes its place.
type span struct {
	start, end int
	added      string
}

// add counts the replacements in text, which are in order.
func (t *Tally) add(text []byte, spans []span) {
	for len(spans) > 0 {
		start := wordStart(text, spans[0].start)
		copied, end, count := start, start, 0
		var after strings.Builder
		for ; count < len(spans) && (count == 0 || spans[count].start < end); count++ {
			after.Write(text[copied:spans[count].start])
			after.WriteString(spans[count].added)
			copied = spans[count].end
			end = wordEnd(text, copied)
		}
		after.Write(text[copied:end])
		t.count(wordChange{string(text[start:end]), after.String(), count})
		spans = spans[count:]
	}
}

func (t *Tally) count(change wordChange) {
	for i, known := range t.kinds {
		if known.before == change.before && known.after == change.after {
			t.kinds[i].count += change.count
			return
		}
	}
	if len(t.kinds) == maxKinds {
		t.others += change.count
		return
	}
	t.kinds = append(t.kinds, change)
}

func wordStart(text []byte, at int) int {
	limit := max(at-maxWordPart, 0)
	for at > limit && syntax.IsWordChar(rune(text[at-1])) {
		at--
	}
	return at
}

func wordEnd(text []byte, at int) int {
	limit := min(at+maxWordPart, len(text))
	for at < limit && syntax.IsWordChar(rune(text[at])) {
		at++
	}
	return at
}

// String returns a line for each kind of change.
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
