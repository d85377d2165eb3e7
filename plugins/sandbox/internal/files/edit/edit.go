// Package edit replaces text, leaving every other byte as it was.
package edit

import (
	"fmt"
	"strings"

	"github.com/lds/lds/sdk"
)

// The error codes for text that is not in the file once.
const (
	CodeNoMatch   = "no_match"
	CodeAmbiguous = "ambiguous_match"
)

// maxListed is how many matches a refusal lists.
const maxListed = 20

// An Edit replaces Old, which must occur once unless All is set, with New.
type Edit struct {
	Old, New string
	All      bool
}

// Apply returns content with the edit made, and the number of replacements.
// The outcome may have at most limit bytes.
//
// An LF in Old also matches a CRLF, and an LF in New is written as the lines
// around the match end. An Old that has a CR, and occurs as it is, is replaced
// by New as it is, so that an edit can change endings on purpose.
func (e Edit) Apply(content string, limit int) (string, int, error) {
	if e.Old == "" {
		const problem = "the text to replace is empty; to create or replace a whole file, use write_file"
		return "", 0, sdk.Errorf(sdk.CodeInvalidArgument, problem)
	}
	literal := strings.Contains(e.Old, "\r") && strings.Contains(content, e.Old)
	old, added := e.Old, e.New
	if !literal && strings.Contains(old, "\r\n") {
		old, added = toLF(old), toLF(added)
	}
	s := newSplicer(content, literal, limit)
	if err := e.checkCount(s.text, old); err != nil {
		return "", 0, err
	}
	for from := 0; ; {
		i := strings.Index(s.text[from:], old)
		if i < 0 || !s.replace(from+i, from+i+len(old), added) {
			return s.finish()
		}
		from += i + len(old)
	}
}

// checkCount refuses text that is absent or ambiguous. Matches that overlap count.
func (e Edit) checkCount(content, old string) error {
	var lines []int
	for from, line := 0, 1; len(lines) <= maxListed; {
		i := strings.Index(content[from:], old)
		if i < 0 {
			break
		}
		line += strings.Count(content[max(from-1, 0):from+i], "\n")
		lines, from = append(lines, line), from+i+1
	}
	switch {
	case len(lines) == 0:
		return NoMatch("the text to replace was not found", content, old)
	case len(lines) == 1 || e.All:
		return nil
	}
	times := fmt.Sprint(len(lines))
	if len(lines) > maxListed {
		times, lines = fmt.Sprint("more than ", maxListed), lines[:maxListed]
	}
	details := struct {
		Lines []int `json:"lines"`
	}{lines}
	const problem = "the text to replace occurs %s times, at lines %s; add the lines around the one you mean, " +
		"or set replace_all"
	return sdk.Errorf(CodeAmbiguous, problem, times, ListNumbers(lines)).WithDetails(details)
}

// ListNumbers returns the numbers with commas between them.
func ListNumbers(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}
