package search

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/lds/lds/sdk"
)

// A Pattern matches single lines. It is safe for concurrent use.
//
// Package regexp is slow beside a scan for one byte, so it sees only the lines
// that hold a literal which every match needs.
type Pattern struct {
	re      *regexp.Regexp
	needles []needle
}

// A needle is one scan: a literal, under one spelling of its rarest byte.
type needle struct {
	literal
	variant byte
}

// Compile makes a Pattern of a query, which is plain text unless isRegex.
func Compile(query string, isRegex, caseSensitive bool) (*Pattern, error) {
	if strings.Contains(query, "\n") {
		return nil, sdk.Errorf(
			sdk.CodeInvalidArgument,
			"the query has a line break, and a match lies within one line; search for one of its lines",
		)
	}
	if !isRegex {
		query = regexp.QuoteMeta(query)
	}
	if !caseSensitive {
		query = "(?i)" + query
	}
	re, err := regexp.Compile(query)
	if err != nil {
		return nil, sdk.Errorf(
			sdk.CodeInvalidArgument,
			"%w. The syntax is RE2, with no look-around or back-references; for plain text, set regex to false",
			err,
		)
	}
	p := &Pattern{re: re}
	if tree, err := syntax.Parse(query, syntax.Perl); err == nil {
		for _, l := range required(tree) {
			for _, variant := range l.variants {
				p.needles = append(p.needles, needle{l, variant})
			}
		}
	}
	return p, nil
}

// candidate returns the first offset in data, from from on, whose line may
// match, or len(data). next remembers where each needle occurs, and starts at -1.
func (p *Pattern) candidate(data []byte, from int, next []int) int {
	if len(p.needles) == 0 {
		return from
	}
	first := len(data)
	for i := range p.needles {
		if n := &p.needles[i]; next[i] < from {
			next[i] = n.index(data, from, n.variant)
		}
		first = min(first, next[i])
	}
	return first
}
