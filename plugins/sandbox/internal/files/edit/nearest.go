package edit

import (
	"fmt"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// maxShown is how many of the nearest lines a refusal quotes.
const maxShown = 12

// NoMatch returns the refusal for old, which states the problem and quotes the
// part of content most like it.
func NoMatch(problem, content, old string) error {
	if content == "" {
		return sdk.Errorf(CodeNoMatch, "%s: the file is empty", problem)
	}
	lines, wanted := splitLines(content), splitLines(old)
	start := align(lines, wanted)
	end := min(start+len(wanted), len(lines))
	// Of a long passage, show the part where it begins to differ.
	same := 0
	for start+same < end-1 && lines[start+same] == wanted[same] {
		same++
	}
	start = max(start, min(start+same-2, end-maxShown))

	var quoted strings.Builder
	for i := start; i < min(end, start+maxShown); i++ {
		fmt.Fprintf(&quoted, "\n%d: %s", i+1, clip.Line(lines[i], 300))
	}
	details := struct {
		Line int `json:"nearest_line"`
	}{start + 1}
	const advice = "it must match exactly, spaces included. The nearest lines are:"
	return sdk.Errorf(CodeNoMatch, "%s; %s%s", problem, advice, quoted.String()).WithDetails(details)
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// align returns the index in lines at which wanted fits best. Each line votes
// for a start: by its length if wanted has it, spacing aside, and by its
// likeness to wanted's longest line. wanted may begin and end in mid-line.
func align(lines, wanted []string) int {
	position, longest := map[string]int{}, 0
	for i, line := range wanted {
		position[strings.TrimSpace(line)] = i
		if len(line) > len(wanted[longest]) {
			longest = i
		}
	}
	key := strings.TrimSpace(wanted[longest])
	pairs := map[string]bool{}
	for i := 1; i < len(key); i++ {
		pairs[key[i-1:i+1]] = true
	}

	first, last := strings.TrimSpace(wanted[0]), strings.TrimSpace(wanted[len(wanted)-1])

	votes := make([]float64, len(lines))
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if at, ok := position[line]; ok {
			votes[max(i-at, 0)] += float64(len(line))
		} else if strings.HasSuffix(line, first) {
			votes[i] += float64(len(first))
		} else if strings.HasPrefix(line, last) {
			votes[max(i-len(wanted)+1, 0)] += float64(len(last))
		}
		shared := 0
		for j := 1; j < len(line); j++ {
			if pairs[line[j-1:j+1]] {
				shared++
			}
		}
		likeness := float64(2*min(shared, len(key))) / float64(len(line)+len(key)+1)
		if i >= longest {
			votes[i-longest] += likeness * float64(len(key))
		}
	}
	best := 0
	for i, vote := range votes {
		if vote > votes[best] {
			best = i
		}
	}
	return best
}
