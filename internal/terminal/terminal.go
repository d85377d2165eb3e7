// Package terminal makes text that an agent or a stranger wrote safe to print.
// Such text could otherwise move the cursor, or reorder what a terminal shows.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Line returns text as one line, with each control character spelled out, as in \x1b.
func Line(text string) string { return escape(text, "") }

// Text is like Line, but it keeps line feeds and tabs.
func Text(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var safe strings.Builder
	for _, r := range text {
		steers := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if steers && !strings.ContainsRune(kept, r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
