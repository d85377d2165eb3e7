// Package screen finds the input line on a pane's screen, and what it holds.
//
// It knows agents' boxes between rules or in a frame, and the usual prompts of bash,
// zsh, fish, oh-my-zsh, Starship and Powerline, with prefixes, right-hand prompts,
// wrapped commands and open quotes. Some things a screen cannot tell:
//
//   - A silent command that is running looks like one not yet sent.
//   - Text after a prompt of an unknown form is missed, as is input that is not echoed.
//   - The pane's width is guessed from its widest row, so output directly under such
//     a row can be taken for a wrapped command.
//   - Spaces at the end of a row cannot be seen. Nor can text too long for an agent's
//     box, unless the agent shows [Pasted text #N] for it.
package screen

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Kind says what would get the keys.
type Kind string

// The kinds. Claude stands for any agent's input box.
const (
	Claude  Kind = "claude"
	Shell   Kind = "shell"
	Dialog  Kind = "dialog"
	Unknown Kind = "unknown"
)

// A Line is a pane's input line.
type Line struct {
	Kind Kind
	// Unsent is what it holds, a row a line, or "" if nothing has been typed.
	Unsent string
	// Suggestion is the dim text that an empty line shows.
	Suggestion string

	// typed has the rows without what is dim.
	typed []string
}

// Read judges a screen that has ANSI styles.
func Read(screen string) Line {
	rows := parse(screen)
	input, below, boxed := findBox(rows)
	if len(below) == 0 { // a box that is not closed may be the top of a dialog
		below = rows
	}
	if boxed && !isDialog(below) {
		return newLine(Claude, input)
	}
	if input, ok := findPrompt(rows); ok && !isMenu(rows) {
		return newLine(Shell, input)
	}
	if isDialog(rows) {
		return Line{Kind: Dialog}
	}
	if input, ok := findBareBox(rows); ok {
		return newLine(Claude, input)
	}
	return Line{Kind: Unknown}
}

func newLine(kind Kind, input []row) Line {
	line := Line{Kind: kind}
	var all []string
	for _, r := range input {
		all, line.typed = append(all, r.text), append(line.typed, strings.TrimSpace(r.solid()))
	}
	text := strings.TrimSpace(strings.Join(all, "\n"))
	if typed := strings.Join(line.typed, ""); typed == "" || isCursorOnSuggestion(input[0], typed) {
		line.Suggestion, line.typed = text, nil
	} else {
		line.Unsent = text
	}
	return line
}

// isCursorOnSuggestion reports whether all that looks typed is the cursor, on the first letter of dim text.
func isCursorOnSuggestion(r row, typed string) bool {
	_, size := utf8.DecodeRuneInString(typed)
	return size == len(typed) && strings.HasPrefix(r.text, typed) && len(r.text) > size && r.styles[0].inverse &&
		r.styles[size].dim
}

// Holds reports whether the line holds text and nothing else. Only the spaces
// at the ends of rows may differ, since the screen does not show them.
func (l Line) Holds(text string) bool {
	text = strings.ReplaceAll(text, "\u00a0", " ")
	for _, typed := range l.typed {
		var ok bool
		text, ok = strings.CutPrefix(strings.TrimSpace(text), typed)
		if !ok {
			return false
		}
	}
	return l.Unsent != "" && strings.TrimSpace(text) == ""
}

var placeholder = pattern(`^(\[Pasted text #\d+[^\]]*\]\s*)+$`)

// Collapsed reports whether the line shows only a stand-in for long text.
func (l Line) Collapsed() bool { return l.Kind == Claude && placeholder().MatchString(l.Unsent) }

// pattern compiles on first use.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
