// Package edit replaces exact text, leaving every other byte as it was.
package edit

import (
	"fmt"
	"slices"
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
		return "", 0, sdk.Errorf(
			sdk.CodeInvalidArgument,
			"the text to replace is empty; to create or replace a whole file, use write_file",
		)
	}
	literal := strings.Contains(e.Old, "\r") && strings.Contains(content, e.Old)
	v, old, added := view{text: content}, e.Old, e.New
	if !literal {
		v, old = withoutCR(content), toLF(e.Old)
		if old != e.Old {
			added = toLF(e.New)
		}
	}
	if err := e.checkCount(v.text, old); err != nil {
		return "", 0, err
	}

	addedCRLF := ToCRLF(added)
	var out strings.Builder
	count, copied, newline := 0, 0, -1
	for from := 0; ; count++ {
		i := strings.Index(v.text[from:], old)
		if i < 0 || out.Len() > limit {
			break
		}
		start := from + i
		if newline < start {
			newline = endingNear(v.text, start)
		}
		out.WriteString(content[copied:v.source(start)])
		if v.wasCRLF(newline) {
			out.WriteString(addedCRLF)
		} else {
			out.WriteString(added)
		}
		from = start + len(old)
		copied = v.source(from)
	}
	if out.WriteString(content[copied:]); out.Len() > limit {
		return "", 0, sdk.Errorf(
			sdk.CodeTooLarge,
			"the edit would make the file larger than %d bytes (LOCALMCP_MAX_FILE)",
			limit,
		)
	}
	return out.String(), count, nil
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
		return noMatch(content, old)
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
	listed := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines), "[]"), " ", ", ")
	return sdk.Errorf(CodeAmbiguous, "the text to replace occurs %s times, at lines %s; add the lines around the one you mean, or set replace_all", times, listed).
		WithDetails(details)
}

// A view is a file's text with its CRLFs as LFs.
type view struct {
	text string
	// crlf holds the offsets in text of the LFs that lost a CR.
	crlf   []int
	lastLF int
}

func withoutCR(content string) view {
	v := view{text: toLF(content)}
	v.lastLF = strings.LastIndexByte(v.text, '\n')
	for from := 0; len(v.text)+len(v.crlf) < len(content); from += len("\r\n") {
		from += strings.Index(content[from:], "\r\n")
		v.crlf = append(v.crlf, from-len(v.crlf))
	}
	return v
}

// source converts an offset in the view to one in the file.
func (v view) source(offset int) int {
	before, _ := slices.BinarySearch(v.crlf, offset)
	return offset + before
}

// wasCRLF tells how the line ended whose LF is at offset. The end of the text
// stands for the last ending that there is.
func (v view) wasCRLF(offset int) bool {
	if offset == len(v.text) {
		return len(v.crlf) > 0 && v.crlf[len(v.crlf)-1] == v.lastLF
	}
	_, found := slices.BinarySearch(v.crlf, offset)
	return found
}

// endingNear returns the offset of the first LF from start on, or len(text).
func endingNear(text string, start int) int {
	if i := strings.IndexByte(text[start:], '\n'); i >= 0 {
		return start + i
	}
	return len(text)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// ToCRLF returns text with CRLF for each line ending.
func ToCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }
