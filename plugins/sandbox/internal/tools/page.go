package tools

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/lds/lds/sdk"
)

// pageArgs are the arguments of a tool whose list may be long.
type pageArgs struct {
	MaxResults int `json:"max_results" default:"100" min:"1" desc:"The most results to return"`
	Offset     int `json:"offset,omitempty" min:"0" desc:"How many results to skip, from the last reply's note"`
}

// needed is how many results must be found to fill the page, and to know whether there is another.
func (in pageArgs) needed() int { return min(in.Offset, math.MaxInt32) + in.MaxResults + 1 }

// A page tells how a list goes on, and what it does not cover.
type page struct {
	// Truncated says that there is more, from NextOffset on.
	Truncated  bool `json:"truncated"`
	NextOffset int  `json:"next_offset,omitempty"`
	// Skipped names the first few files and folders that could not be read.
	Skipped []string `json:"skipped,omitempty"`
	// Notes tell what was left out on purpose, where that may explain the answer.
	Notes []string `json:"notes,omitempty"`
}

// cutPage returns the results that in asks for, or as many as fit the session's
// output limit, and notes the rest in p. It measures their JSON, which is the longer form.
func cutPage[T any](c call, all []T, in pageArgs, p *page) []T {
	if in.Offset > 0 && in.Offset >= len(all) {
		p.Notes = append(p.Notes, fmt.Sprintf("offset %d is past the end: there are %d results", in.Offset, len(all)))
		return nil
	}
	all = all[in.Offset:]
	count, room := min(len(all), in.MaxResults), c.budget()-jsonSize(p)
	for i, result := range all[:count] {
		room -= jsonSize(result) + len(",")
		if room < 0 {
			count = max(i, 1)
			break
		}
	}
	if count < len(all) {
		p.Truncated, p.NextOffset = true, in.Offset+count
	}
	return all[:count]
}

func jsonSize(value any) int {
	if text, ok := value.(string); ok && !strings.ContainsFunc(text, mayBeEscaped) {
		return len(text) + len(`""`)
	}
	data, _ := sdk.Marshal(value)
	return len(data)
}

func mayBeEscaped(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }

// after returns the text form of a list, given its lines and the words for having none.
func (p page) after(lines, nothing string) string {
	if lines == "" {
		lines = "[" + nothing + "]\n"
	}
	lines += bracketed("skipped ", p.Skipped) + bracketed("", p.Notes)
	if p.Truncated {
		lines += fmt.Sprintf("[more: continue with offset=%d]\n", p.NextOffset)
	}
	return lines
}

// bracketed returns each remark on a line, in brackets that set it apart from files' text.
func bracketed(prefix string, remarks []string) string {
	var out strings.Builder
	for _, remark := range remarks {
		out.WriteString("[" + prefix + oneLine(remark) + "]\n")
	}
	return out.String()
}

// oneLine quotes a name that would break a list with one name on each line.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

func pathLines(paths []string) string {
	var out strings.Builder
	for _, path := range paths {
		out.WriteString(oneLine(path) + "\n")
	}
	return out.String()
}

// counted returns a number with its noun, such as "1 file" or "2 files".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
