package match

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxCacheBytes bounds the states of one dfa. Past it they are dropped and built again.
	maxCacheBytes = 8 << 20
	// stateBytes and edgeBytes are about what a state, and an entry in its map, take.
	stateBytes, edgeBytes = 1200, 40
)

// A dfa tells whether a program matches. It builds each state when the text first
// leads there, so it then costs one table look-up a byte, whatever the pattern.
type dfa struct {
	ctx     context.Context
	program *syntax.Prog
	start   *state
	states  map[string]*state
	size    int

	// visited marks, with the number of the current step, the instructions that it has reached.
	visited        []uint64
	step           uint64
	pending, ready []uint32
}

// A state is the set of instructions that the text so far has left waiting.
type state struct {
	// ascii holds the known next states. It has none for a byte before which a match ends.
	ascii [utf8.RuneSelf]*state
	// others holds all else that is known, by the next character, and atEnd what follows if there is none.
	others map[rune]*state
	atEnd  *state

	waiting []uint32
	// previous stands for the last character, of which ^, $ and \b need only the kind.
	previous rune
}

// endOfText is how package syntax names the place before the first character, and after the last.
const endOfText = -1

// matched is the next state where a match has just ended.
var matched = &state{}

func newDFA(ctx context.Context, program *syntax.Prog) *dfa {
	d := &dfa{ctx: ctx, program: program, visited: make([]uint64, len(program.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.size = map[string]*state{}, 0
	d.start = d.stateOf(nil, endOfText)
}

// firstEnd returns the lowest offset in text at which a match ends, or -1.
func (d *dfa) firstEnd(text []byte) (int, error) {
	s := d.start
	for i := 0; ; {
		for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
			next := s.ascii[text[i]]
			if next == nil {
				break
			}
			s = next
		}
		r, width, next := rune(endOfText), 0, s.atEnd
		if i < len(text) {
			r, width = utf8.DecodeRune(text[i:])
			next = s.others[r]
		}
		if next == nil {
			if err := d.ctx.Err(); err != nil {
				return -1, err
			}
			next = d.learn(s, r)
		}
		if next == matched {
			return i, nil
		}
		if r == endOfText {
			return -1, nil
		}
		s, i = next, i+width
	}
}

// learn works out the state that follows s on r, and records it.
func (d *dfa) learn(s *state, r rune) *state {
	if d.size > maxCacheBytes {
		d.reset()
	}
	next := matched
	if !d.follow(s, syntax.EmptyOpContext(s.previous, r)) {
		next = d.stateOf(d.consume(r), kindOf(r))
	}
	switch {
	case r == endOfText:
		s.atEnd = next
	case r < utf8.RuneSelf && next != matched:
		s.ascii[r] = next
	default:
		if s.others == nil {
			s.others = map[rune]*state{}
		}
		s.others[r] = next
		d.size += edgeBytes
	}
	return next
}

// follow runs the instructions that take no character, from those of s and from the
// program's start. It reports a match, or leaves in d.ready those that need a character.
func (d *dfa) follow(s *state, holds syntax.EmptyOp) (isMatch bool) {
	d.step++
	d.ready = d.ready[:0]
	d.pending = append(append(d.pending[:0], s.waiting...), uint32(d.program.Start))
	for len(d.pending) > 0 {
		pc := d.pending[len(d.pending)-1]
		d.pending = d.pending[:len(d.pending)-1]
		if d.visited[pc] == d.step {
			continue
		}
		d.visited[pc] = d.step
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			d.pending = append(d.pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.pending = append(d.pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.pending = append(d.pending, inst.Out)
			}
		default:
			d.ready = append(d.ready, pc)
		}
	}
	return false
}

// consume returns, sorted, where the ready instructions that take r lead.
func (d *dfa) consume(r rune) []uint32 {
	waiting := d.pending[:0]
	for _, pc := range d.ready {
		if inst := &d.program.Inst[pc]; r != endOfText && inst.MatchRune(r) {
			waiting = append(waiting, inst.Out)
		}
	}
	slices.Sort(waiting)
	return slices.Compact(waiting)
}

func (d *dfa) stateOf(waiting []uint32, previous rune) *state {
	key := append(make([]byte, 0, 1+4*len(waiting)), byte(previous))
	for _, pc := range waiting {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s := d.states[string(key)]
	if s == nil {
		s = &state{waiting: slices.Clone(waiting), previous: previous}
		d.states[string(key)] = s
		d.size += stateBytes + 2*len(key)
	}
	return s
}

// kindOf returns a character that ^, $ and \b treat as they do r.
func kindOf(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}
