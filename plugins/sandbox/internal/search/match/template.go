package match

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A Template is the text that takes the place of a match.
type Template []templatePart

// A templatePart is text, and then a group of the match unless that is noGroup.
type templatePart struct {
	text  string
	group int
}

const noGroup = -1

// Plain returns the Template of a text in which nothing is special.
func Plain(text string) Template { return Template{{text, noGroup}} }

var reference = regexp.MustCompile(`\$(?:\$|\d+|\{\w+\}|[A-Za-z_]\w*)`)

// Template reads a replacement in which $1, ${1} and ${name} stand for groups, and
// $$ for a dollar sign. Unlike in package regexp, $1_x is group 1 and then _x, and
// a group that the pattern lacks is an error.
func (p *Pattern) Template(replacement string) (t Template, _ error) {
	copied := 0
	for _, at := range reference.FindAllStringIndex(replacement, -1) {
		before, written := replacement[copied:at[0]], replacement[at[0]:at[1]]
		name := strings.Trim(written, "${}")
		group, err := strconv.Atoi(name)
		isNumber := err == nil
		if !isNumber {
			group = p.re.SubexpIndex(name)
		}
		switch {
		case written == "$$":
			t = append(t, templatePart{before + "$", noGroup})
		case group >= 0 && group <= p.re.NumSubexp():
			t = append(t, templatePart{before, group})
		case isNumber || strings.HasSuffix(written, "}"):
			return nil, sdk.Errorf(sdk.CodeInvalidArgument, "the replacement has %s, and the query has no such group; "+
				"for a dollar sign, write $$", clip.Line(written, 100))
		default:
			continue // a variable of PHP or a shell
		}
		copied = at[1]
	}
	return append(t, templatePart{replacement[copied:], noGroup}), nil
}

// Expand returns the replacement for the match at offsets in text.
func (t Template) Expand(text []byte, offsets []int) string {
	if len(t) == 1 {
		return t[0].text
	}
	var out strings.Builder
	for _, part := range t {
		out.WriteString(part.text)
		if part.group != noGroup && offsets[2*part.group] >= 0 {
			out.Write(text[offsets[2*part.group]:offsets[2*part.group+1]])
		}
	}
	return out.String()
}
