package patch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// A placer finds where hunks go in a file's lines.
type placer struct {
	lines []string
	// byText holds the indexes of the lines, by their text without the spaces at its end.
	byText map[string][]int
	// trustsNumbers says that git made the hunks from this very content.
	trustsNumbers bool
}

func newPlacer(lines []string, trustsNumbers bool) *placer {
	p := &placer{lines: lines, byText: map[string][]int{}, trustsNumbers: trustsNumbers}
	for i, text := range lines {
		p.byText[withoutEndSpaces(text)] = append(p.byText[withoutEndSpaces(text)], i)
	}
	return p
}

func withoutEnding(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

func withoutEndSpaces(text string) string { return strings.TrimRight(text, " \t\r\n") }

// A placed hunk starts at an index of the file's lines. It changes those from
// first up to end, and the rest of it is context, which two hunks may share.
type placed struct {
	Hunk
	number            int
	start, first, end int
}

// at returns the same hunk, placed at start.
func (h placed) at(start int) placed {
	shift := start - h.start
	h.start, h.first, h.end = start, h.first+shift, h.end+shift
	return h
}

func (h placed) precedes(next placed) bool {
	return h.end <= next.first && (h.first < next.first || h.first == h.end && h.start <= next.start)
}

// place returns the hunks in the order of the file. A hunk that fits in several
// places goes in the only one that keeps the hunks in the patch's order.
func (p *placer) place(ctx context.Context, hunks []Hunk) ([]placed, error) {
	all, options := make([]placed, len(hunks)), make([][]int, len(hunks))
	for i, h := range hunks {
		isChange := func(l line) bool { return l.kind != kept }
		all[i] = placed{Hunk: h, number: i + 1, end: len(h.side(added))}
		if first := slices.IndexFunc(h.lines, isChange); first >= 0 {
			all[i].first = first
			for last := len(h.lines) - 1; !isChange(h.lines[last]); last-- {
				all[i].end--
			}
		} else {
			all[i].first = all[i].end
		}
		var err error
		if options[i], err = p.options(ctx, h); err != nil {
			return nil, fmt.Errorf("hunk %d of %d: %w", i+1, len(hunks), err)
		}
	}
	if ordered, ok := inOrder(all, options); ok {
		options = ordered
	}
	for i := range all {
		if len(options[i]) > 1 {
			return nil, fmt.Errorf("hunk %d of %d: %w", i+1, len(hunks), p.ambiguous(options[i]))
		}
		all[i] = all[i].at(options[i][0])
	}
	slices.SortStableFunc(all, func(a, b placed) int { return a.first - b.first })
	for i := 1; i < len(all); i++ {
		if !all[i-1].precedes(all[i]) {
			const problem = "hunks %d and %d change the same lines, near line %d; make them one"
			return nil, sdk.Errorf(sdk.CodeInvalidArgument, problem, all[i-1].number, all[i].number, all[i].first+1)
		}
	}
	return all, nil
}

// inOrder returns the options with which each hunk can come after the one before.
func inOrder(hunks []placed, options [][]int) (_ [][]int, ok bool) {
	options = slices.Clone(options)
	for i := 1; i < len(hunks); i++ {
		earliest := hunks[i-1].at(options[i-1][0])
		for len(options[i]) > 0 && !earliest.precedes(hunks[i].at(options[i][0])) {
			options[i] = options[i][1:]
		}
		if len(options[i]) == 0 {
			return nil, false
		}
	}
	for i := len(hunks) - 2; i >= 0; i-- {
		latest := hunks[i+1].at(options[i+1][len(options[i+1])-1])
		for !hunks[i].at(options[i][len(options[i])-1]).precedes(latest) {
			options[i] = options[i][:len(options[i])-1]
		}
	}
	return options, true
}

// options returns the indexes at which h can start, in order. There is at least one.
func (p *placer) options(ctx context.Context, h Hunk) ([]int, error) {
	old := h.side(added)
	switch {
	case p.trustsNumbers && p.fits(old, h.start, withoutEnding):
		return []int{h.start}, nil
	case len(old) == 0 && (h.atEnd || len(p.lines) == 0):
		return []int{len(p.lines)}, nil
	case len(old) == 0 && h.anchors == nil:
		return nil, sdk.Errorf(edit.CodeAmbiguous, "it has no lines of context to place it by; add the lines around it")
	}
	anchors, err := p.findAnchors(h.anchors)
	if err != nil {
		return nil, err
	}
	if len(old) == 0 {
		for i := range anchors {
			anchors[i]++
		}
		return anchors, nil
	}
	starts, err := p.find(ctx, old)
	if err != nil {
		return nil, err
	}
	if len(starts) == 0 {
		return nil, edit.NoMatch("its lines were not found", plainText(p.lines), plainText(old))
	}
	if last := starts[len(starts)-1]; h.atEnd && last+len(old) == len(p.lines) {
		starts = []int{last}
	} else if h.tellsEnding {
		return nil, sdk.Errorf(edit.CodeNoMatch, "it is for the end of the file, and its lines are at line %d", last+1)
	}
	if anchors == nil {
		return starts, nil
	}
	return firstAfterEach(anchors, starts, len(old))
}

// find returns where old occurs as it is or, failing that, but for spaces at the ends of lines.
func (p *placer) find(ctx context.Context, old []string) (starts []int, _ error) {
	occurrences := func(i int) []int { return p.byText[withoutEndSpaces(old[i])] }
	rarest := 0
	for i := range old {
		if len(occurrences(i)) < len(occurrences(rarest)) {
			rarest = i
		}
	}
	for _, key := range []func(string) string{withoutEnding, withoutEndSpaces} {
		for _, index := range occurrences(rarest) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if p.fits(old, index-rarest, key) {
				starts = append(starts, index-rarest)
			}
		}
		if starts != nil {
			break
		}
	}
	return starts, nil
}

func (p *placer) fits(old []string, start int, key func(string) string) bool {
	same := func(a, b string) bool { return key(a) == key(b) }
	return start >= 0 && start <= len(p.lines)-len(old) && slices.EqualFunc(old, p.lines[start:start+len(old)], same)
}

// findAnchors returns the indexes at which the last of anchors can be, after the others.
func (p *placer) findAnchors(anchors []string) (indexes []int, err error) {
	for i, anchor := range anchors {
		var whole, partial []int
		for index, text := range p.lines {
			if strings.TrimSpace(text) == anchor {
				whole = append(whole, index)
			} else if strings.Contains(text, anchor) {
				partial = append(partial, index)
			}
		}
		if whole == nil {
			whole = partial
		}
		if whole == nil {
			return nil, edit.NoMatch("the line after its @@ was not found", plainText(p.lines), anchor)
		}
		if i == 0 {
			indexes = whole
		} else if indexes, err = firstAfterEach(indexes, whole, 1); err != nil {
			return nil, err
		}
	}
	return indexes, nil
}

// firstAfterEach returns, for each anchor, the first of starts whose passage of
// the given length does not end before it.
func firstAfterEach(anchors, starts []int, length int) (first []int, _ error) {
	for _, anchor := range anchors {
		i, _ := slices.BinarySearch(starts, anchor)
		if i == len(starts) {
			i, _ = slices.BinarySearch(starts, anchor-length+1)
		}
		if i < len(starts) {
			first = append(first, starts[i])
		}
	}
	if first == nil {
		const problem = "its lines are at line %d, and not after the line that its @@ names, which is line %d"
		return nil, sdk.Errorf(edit.CodeNoMatch, problem, starts[len(starts)-1]+1, anchors[0]+1)
	}
	slices.Sort(first)
	return slices.Compact(first), nil
}

// ambiguous returns the refusal of a hunk with several places, which shows the lines that lead to each.
func (p *placer) ambiguous(starts []int) error {
	const maxShown, maxListed = 5, 20
	var details struct {
		Lines []int `json:"lines"`
	}
	var quoted strings.Builder
	for i, start := range starts[:min(len(starts), maxListed)] {
		details.Lines = append(details.Lines, start+1)
		for index := max(start-2, 0); i < maxShown && index <= min(start, len(p.lines)-1); index++ {
			fmt.Fprintf(&quoted, "\n%d: %s", index+1, clip.Line(withoutEnding(p.lines[index]), 200))
		}
	}
	const problem = "it fits in %d places, at lines %s; add lines of context that tell them apart:%s"
	return sdk.Errorf(edit.CodeAmbiguous, problem, len(starts), edit.ListNumbers(details.Lines), quoted.String()).
		WithDetails(details)
}

func plainText(lines []string) string {
	return strings.ReplaceAll(strings.Join(lines, ""), "\r\n", "\n")
}
