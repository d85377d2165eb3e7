package edit

import (
	"cmp"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
)

// maxSpans bounds the matches that wait to be counted.
const maxSpans = 4096

// A Substitution replaces every match of a pattern.
type Substitution struct {
	Matcher *match.Matcher
	With    match.Template
	// Multiline lets a match span lines. Otherwise each line is taken alone, as in sed.
	Multiline bool
}

// Apply returns content with the substitution made, and the number of
// replacements, which it adds to tally. The outcome may have at most limit bytes.
// The pattern sees neither a byte order mark nor the CR of a CRLF.
func (sub Substitution) Apply(content string, limit int, tally *Tally) (string, int, error) {
	body := strings.TrimPrefix(content, text.BOM)
	s := newSplicer(body, false, limit)
	hasRoom := true
	replaceIn := func(part []byte, offset int) error {
		var spans []span
		err := sub.Matcher.Each(part, func(at []int) bool {
			added := sub.With.Expand(part, at)
			if added == string(part[at[0]:at[1]]) {
				return true
			}
			spans = append(spans, span{at[0], at[1], added})
			if len(spans) == maxSpans {
				tally.add(part, spans)
				spans = spans[:0]
			}
			hasRoom = s.replace(offset+at[0], offset+at[1], added)
			return hasRoom
		})
		tally.add(part, spans)
		return err
	}
	var err, lineErr error
	if sub.Multiline {
		err = replaceIn([]byte(s.text), 0)
	} else {
		err = sub.Matcher.Lines([]byte(s.text), func(line match.Line) bool {
			lineErr = replaceIn(line.Text, line.Start)
			return hasRoom && lineErr == nil
		})
	}
	after, count, tooLarge := s.finish()
	return content[:len(content)-len(body)] + after, count, cmp.Or(err, lineErr, tooLarge)
}
