package survey

import (
	"regexp"
	"strings"
	"sync"
)

// tokenPattern finds what looks like a credential. A reference such as ${TOKEN} is none.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`://[^/\s:@"]*:[^/\s@"$][^/\s@"]*@`, // a password in a URL
		`https?://[\w-]{20,}@`,
		`\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|npm_)[\w-]{10,}`,
		`\bAKIA[A-Z0-9]{16}`,
		`(?i:\b(bearer|basic) +[\w.+/=-]{8,})`,
		`(?i:(token|secret|pass(word)?|api[_-]?key|access[_-]?key|secret[_-]?key)"?\s*[:=]\s*"?[\w.+/=-]{8,})`,
	}, "|"))
})

// warnOfTokens looks into a file that must travel, though people keep credentials in it.
func (w *walker) warnOfTokens(path string) {
	text := string(w.tree.Head(path, 1<<20))
	if at := tokenPattern().FindStringIndex(text); at != nil {
		w.warn("%s seems to hold a token or password, at line %d, and is packed as it is", path,
			1+strings.Count(text[:at[0]], "\n"))
	}
}
