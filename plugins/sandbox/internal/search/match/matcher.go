package match

import (
	"bytes"
	"context"
	"io"
	"unicode/utf8"
)

// maxUnwatched bounds the work, in bytes times instructions, that is left to a call
// of package regexp which cannot be stopped. It is about a tenth of a second.
const maxUnwatched = 10 << 20

// A Matcher applies a Pattern to one text after another. It is not safe for concurrent use.
type Matcher struct {
	ctx     context.Context
	pattern *Pattern
	dfa     *dfa
	// next remembers where each literal occurs.
	next []int
}

// NewMatcher returns a Matcher whose methods fail once ctx has ended.
func (p *Pattern) NewMatcher(ctx context.Context) *Matcher {
	return &Matcher{ctx: ctx, pattern: p, dfa: newDFA(ctx, p.program), next: make([]int, len(p.literals))}
}

// A Line is a line that matches.
type Line struct {
	// Text has no line ending. Start is its offset, and Next that of the line after it.
	Text        []byte
	Start, Next int
	// firstEnd is the lowest offset in Text at which a match ends.
	firstEnd int
}

// Lines calls visit with each line of data that matches by itself, until that returns false.
func (m *Matcher) Lines(data []byte, visit func(Line) bool) error {
	m.forgetLiterals()
	for from := 0; from < len(data); {
		hit := m.candidate(data, from)
		if hit == len(data) {
			break
		}
		start := from + bytes.LastIndexByte(data[from:hit], '\n') + 1
		end := len(data)
		if i := bytes.IndexByte(data[hit:], '\n'); i >= 0 {
			end = hit + i
		}
		from = end + 1
		if end > start && data[end-1] == '\r' {
			end--
		}
		firstEnd, err := m.dfa.firstEnd(data[start:end])
		if err != nil || firstEnd >= 0 && !visit(Line{data[start:end], start, from, firstEnd}) {
			return err
		}
	}
	return nil
}

// Focus returns where the first match in line starts. For one that is longer than
// reach, it returns a place within reach of its end.
func (m *Matcher) Focus(line Line, reach int) int {
	start := max(0, line.firstEnd-reach)
	near := line.Text[start:min(len(line.Text), line.firstEnd+reach)]
	if len(near)*len(m.pattern.program.Inst) <= maxUnwatched {
		if found := m.pattern.re.FindIndex(near); found != nil {
			return start + found[0]
		}
	}
	return start
}

func (m *Matcher) forgetLiterals() {
	for i := range m.next {
		m.next[i] = -1
	}
}

// candidate returns the first offset in data, from from on, whose line may match, or len(data).
func (m *Matcher) candidate(data []byte, from int) int {
	if len(m.next) == 0 {
		return from
	}
	first := len(data)
	for i := range m.next {
		if m.next[i] < from {
			m.next[i] = m.pattern.literals[i].index(data, from)
		}
		first = min(first, m.next[i])
	}
	return first
}

// Matches reports whether the pattern matches in text, which may have many lines.
func (m *Matcher) Matches(text []byte) (bool, error) {
	m.forgetLiterals()
	if len(m.next) > 0 && m.candidate(text, 0) == len(text) {
		return false, nil
	}
	end, err := m.dfa.firstEnd(text)
	return end >= 0, err
}

// Each calls visit with each match in text, until that returns false. The offsets
// are those of [regexp.Regexp.FindAllSubmatchIndex].
func (m *Matcher) Each(text []byte, visit func(offsets []int) bool) error {
	if len(text)*len(m.pattern.program.Inst) > maxUnwatched/16 {
		return m.eachWatched(text, visit)
	}
	for _, offsets := range m.pattern.re.FindAllSubmatchIndex(text, -1) {
		if !visit(offsets) {
			break
		}
	}
	return m.ctx.Err()
}

// eachWatched is Each by way of a reader, which is the one way to stop package regexp.
func (m *Matcher) eachWatched(text []byte, visit func(offsets []int) bool) error {
	for from, lastEnd := 0, -1; from <= len(text); {
		offsets, err := m.find(text, from)
		if err != nil || offsets == nil {
			return err
		}
		isEmpty := offsets[1] == from
		// As in regexp, an empty match straight after another does not count.
		if (!isEmpty || offsets[0] != lastEnd) && !visit(offsets) {
			return nil
		}
		from, lastEnd = offsets[1], offsets[1]
		if isEmpty {
			_, width := utf8.DecodeRune(text[from:])
			from += max(width, 1)
		}
	}
	return nil
}

// find returns the first match that starts at from or later.
func (m *Matcher) find(text []byte, from int) ([]int, error) {
	if from == 0 {
		offsets := m.pattern.re.FindReaderSubmatchIndex(&watchedReader{ctx: m.ctx, text: text})
		return offsets, m.ctx.Err()
	}
	// The character before from decides whether ^ and \b match there.
	re, err := m.pattern.afterRune()
	if err != nil {
		return nil, badRegex(err)
	}
	_, width := utf8.DecodeLastRune(text[:from])
	offsets := re.FindReaderSubmatchIndex(&watchedReader{ctx: m.ctx, text: text[from-width:]})
	if offsets == nil {
		return nil, m.ctx.Err()
	}
	for i := range offsets {
		if offsets[i] >= 0 {
			offsets[i] += from - width
		}
	}
	return offsets[2:], m.ctx.Err()
}

// A watchedReader reads text, and ends early when ctx does.
type watchedReader struct {
	ctx   context.Context
	text  []byte
	count int
}

func (r *watchedReader) ReadRune() (rune, int, error) {
	r.count++
	if len(r.text) == 0 || r.count%256 == 0 && r.ctx.Err() != nil {
		r.text = nil
		return 0, 0, io.EOF
	}
	char, width := utf8.DecodeRune(r.text)
	r.text = r.text[width:]
	return char, width, nil
}
