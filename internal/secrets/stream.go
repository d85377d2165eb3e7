package secrets

import "strings"

// maxShownStart is the longest start of a secret that a Stream passes on before it knows what follows. Holding back
// less would keep the last letter of a prompt from whoever waits for it.
const maxShownStart = 3

// A Stream masks text that comes in pieces, such as a program's output. The zero Stream is ready for use.
type Stream struct {
	// pending is the end of the text so far, if that could be the start of a secret.
	pending string
	// shown counts the bytes of pending that have been passed on.
	shown int
}

// Next returns what can be shown now that piece has come.
func (s *Stream) Next(m *Masks, piece []byte) []byte {
	if m == nil && s.pending == "" {
		return piece
	}
	text := s.pending + string(piece)
	cut := m.undecidedFrom(text)
	ready, alreadyShown := m.Text(text[:cut]), min(s.shown, cut)
	// What was shown is not repeated, unless it has turned out to be part of a mask.
	ready = strings.TrimPrefix(ready, text[:alreadyShown])
	s.pending, s.shown = text[cut:], s.shown-alreadyShown
	if len(s.pending) <= maxShownStart {
		ready += s.pending[s.shown:]
		s.shown = len(s.pending)
	}
	return []byte(ready)
}

// Flush returns what has been held back, when no more will come.
func (s *Stream) Flush(m *Masks) []byte {
	rest := strings.TrimPrefix(m.Text(s.pending), s.pending[:s.shown])
	*s = Stream{}
	return []byte(rest)
}

// undecidedFrom returns the offset from which more text could change how text is masked.
func (m *Masks) undecidedFrom(text string) int {
	cut := len(text)
	if m == nil {
		return cut
	}
	for _, n := range m.needles {
		for start := max(0, len(text)-len(n.text)+1); start < cut; start++ {
			if text[start] == n.text[0] && strings.HasPrefix(n.text, text[start:]) {
				cut = start
			}
		}
	}
	// The cut must not divide a whole secret, whose end may look like the start of another.
	for moved := cut < len(text); moved; {
		moved = false
		for _, n := range m.needles {
			from := max(0, cut-len(n.text)+1)
			if at := strings.Index(text[from:], n.text); at >= 0 && from+at < cut {
				cut, moved = from+at, true
			}
		}
	}
	return cut
}
