// Package paste finds where a recipe pastes its caller's text into code, and
// which values would be more than text there.
//
// It expands the recipe and its dependencies as just would, with a marker in
// place of each input, parses the result as shell, and looks at where each
// marker has landed. A marker that it cannot account for counts as unquoted,
// and so does one that flows into a form of just's that it does not know.
package paste

import (
	"strings"
	"unicode"

	"github.com/lds/lds/plugins/recipe/internal/just"
)

// An Input is a parameter, or a content key in upper case.
type Input struct {
	Name    string
	Content bool
}

// AnyContent stands for every content key, where the one that is read is not known.
var AnyContent = Input{Content: true}

// A Risk is the set of ways in which an input is pasted. Zero means safely, or not at all.
type Risk uint8

const (
	// Bare is a paste outside quotes, or anywhere else that only a plain word is safe.
	Bare Risk = 1 << iota
	// InDoubleQuotes is "{{p}}".
	InDoubleQuotes
	// InSingleQuotes is '{{p}}'.
	InSingleQuotes
)

// A RiskTable holds the risks of a recipe's inputs.
type RiskTable map[Input]Risk

// Of returns the risk of one input.
func (table RiskTable) Of(input Input) Risk {
	if input.Content {
		return table[input] | table[AnyContent]
	}
	return table[input]
}

// Risks returns the risk of each input of r, a recipe of m.
func Risks(m *just.Module, r *just.Recipe) RiskTable {
	t := &tracer{risks: map[Input]Risk{}, variables: map[variable]string{}, visited: map[visit]bool{}}
	arguments := make([]string, len(r.Parameters))
	for i, p := range r.Parameters {
		arguments[i] = t.mark(false, Input{Name: p.Name})
	}
	t.recipe(m, r, arguments, true)
	return t.risks
}

// Offender returns the first character of value that would be interpreted.
func (r Risk) Offender(value string) (rune, bool) {
	previous := '=' // the text before the paste is unknown
	for _, c := range value {
		switch {
		case r&Bare != 0 && !plain(c, previous),
			r&InDoubleQuotes != 0 && strings.ContainsRune("\"$`\\", c),
			r&InSingleQuotes != 0 && c == '\'':
			return c, true
		}
		previous = c
	}
	return 0, false
}

func plain(c, previous rune) bool {
	if c == '~' || c == '#' { // special only where a word begins, so HEAD~1 passes
		return !strings.ContainsRune("=:,", previous)
	}
	return c > unicode.MaxASCII && unicode.IsPrint(c) || unicode.IsLetter(c) || unicode.IsDigit(c) ||
		strings.ContainsRune("_-./:@%+,=^", c)
}
