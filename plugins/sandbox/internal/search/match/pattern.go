// Package match finds where a query matches in text. It gives the answers of
// package regexp, several times sooner, and stops when its context ends.
//
// It looks first for a literal that every match needs, then tests only the text
// that has one with a DFA, and leaves to regexp only the positions of a match.
package match

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/lds/lds/sdk"
)

const maxQuery = 10_000

// Options say how a query is read.
type Options struct {
	// Regex says that the query is in RE2 syntax, and not plain text.
	Regex         bool
	CaseSensitive bool
}

// A Pattern is a compiled query, in which ^ and $ match at the ends of lines.
// It is safe for concurrent use.
type Pattern struct {
	re      *regexp.Regexp
	program *syntax.Prog
	// literals are those of which every match holds one, if there are such.
	literals []literal
	// namesLineBreak says that the query is meant to match across lines.
	namesLineBreak bool
	// afterRune matches one character and then, as group 1, the next match of re.
	afterRune func() (*regexp.Regexp, error)
}

// Compile makes a Pattern of a query.
func Compile(query string, o Options) (*Pattern, error) {
	if utf8.RuneCountInString(query) > maxQuery {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "the query can have at most %d characters", maxQuery)
	}
	if !o.Regex {
		query = regexp.QuoteMeta(query)
	}
	tree, err := syntax.Parse(query, syntax.Perl)
	if err != nil {
		return nil, badRegex(err)
	}
	if o.CaseSensitive {
		query = "(?m)" + query
	} else {
		query = "(?mi)" + query
	}
	p := &Pattern{namesLineBreak: namesLineBreak(tree)}
	if p.re, err = regexp.Compile(query); err != nil {
		return nil, badRegex(err)
	}
	if tree, err = syntax.Parse(query, syntax.Perl); err != nil {
		return nil, badRegex(err)
	}
	if p.program, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, badRegex(err)
	}
	p.literals = required(tree)
	p.afterRune = sync.OnceValues(func() (*regexp.Regexp, error) {
		return regexp.Compile(`\A(?s:..*?)(` + tree.String() + `)`)
	})
	return p, nil
}

func badRegex(err error) error {
	const advice = "The syntax is RE2, with no look-around or back-references; for plain text, set regex to false"
	return sdk.Errorf(sdk.CodeInvalidArgument, "%w. "+advice, err)
}

func namesLineBreak(re *syntax.Regexp) bool {
	return re.Op == syntax.OpAnyChar || re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') ||
		slices.ContainsFunc(re.Sub, namesLineBreak)
}

// NamesLineBreak reports whether the query has a line break, a \n, or a dot under (?s).
func (p *Pattern) NamesLineBreak() bool { return p.namesLineBreak }

// Regexp returns the same query for package regexp.
func (p *Pattern) Regexp() *regexp.Regexp { return p.re }
