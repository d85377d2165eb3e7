package queue

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/lds/lds/internal/secrets"
)

// A typedValue is one that a step types, and that is hidden in other text.
type typedValue struct {
	text      string
	spellings *regexp.Regexp
	// staysInPaths leaves it alone after a slash.
	staysInPaths bool
}

func (v typedValue) hideIn(text string) string {
	var shown strings.Builder
	done := 0
	for _, match := range v.spellings.FindAllStringIndex(text, -1) {
		if !v.staysInPaths || !strings.HasSuffix(text[:match[0]], "/") {
			shown.WriteString(text[done:match[0]] + Hidden)
			done = match[1]
		}
	}
	return shown.String() + text[done:]
}

// otherSpellings are those of single characters that follow no rule.
var otherSpellings = map[rune]string{
	'&': `|&amp;`, '<': `|&lt;`, '>': `|&gt;`, '"': `|&quot;`, '\'': `|&apos;`, ' ': `|\+|%2[Bb]|&nbsp;`,
	'\t': `|\\+t`, '\n': `|\\+n`,
}

// spellingsOf returns a pattern for a value with any of its characters escaped. Programs differ in which they escape.
func spellingsOf(value string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range value {
		var percent, unicode string
		for _, b := range []byte(string(r)) {
			percent += fmt.Sprintf("%%(?:25)*%02x", b)
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			unicode += fmt.Sprintf(`(?:\\+|%%)u%04x`, unit)
		}
		fmt.Fprintf(&pattern, `(?:(?i:%s|%s|(?:\\x|%%)%02x|&#0*%[3]d;|&#x0*%[3]x;)%s|\\*%s)`,
			percent, unicode, r, otherSpellings[r], regexp.QuoteMeta(string(r)))
	}
	if compiled, err := regexp.Compile(pattern.String()); err == nil {
		return compiled
	}
	return regexp.MustCompile(regexp.QuoteMeta(value)) // it is too long for that
}

var (
	loginInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`) })
	parameter      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[?&#][\w.-]+=[^\s&#"']+`) })
)

// hideInAddresses hides the passwords and tokens that web addresses in a text hold, typed or not.
func hideInAddresses(text string) string {
	text = loginInAddress().ReplaceAllString(text, "${1}"+Hidden+"@")
	return parameter().ReplaceAllStringFunc(text, func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); secrets.IsSecretName(name[1:]) {
			return name + "=" + Hidden
		}
		return pair
	})
}
