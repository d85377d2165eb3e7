package secrets

import (
	"bytes"
	"sort"
	"strings"

	"github.com/lds/lds/sdk/clip"
)

// minPiece is how many bytes of a value must stand beside a cut to be taken for a piece of it.
const minPiece = 8

// A plugin shortens a long line or a long output before the host masks it, and may cut through a value.
// Masking first would need every plugin to hold the secrets, and masking pieces wherever they stand would hide
// plain words, such as the host in a database's URL. So only a piece beside a cut is masked.
//
// These are the marks that a plugin leaves after the part that it keeps, and before one.
var (
	marksAfter  = []string{clip.Ellipsis, clip.MarkerStart}
	marksBefore = []string{clip.Ellipsis, clip.MarkerEnd}
)

// mayBeCut reports whether JSON, in which line breaks are escaped, has the mark of a cut.
func mayBeCut(data []byte) bool {
	return bytes.Contains(data, []byte(clip.Ellipsis)) || bytes.Contains(data, []byte(strings.TrimSpace(clip.MarkerStart)))
}

// maskPieces masks what is left of a value beside each cut.
func (m *Masks) maskPieces(text string) string {
	for _, mark := range marksAfter {
		if parts := strings.Split(text, mark); len(parts) > 1 {
			for i := range len(parts) - 1 {
				parts[i] = m.maskTail(parts[i])
			}
			text = strings.Join(parts, mark)
		}
	}
	for _, mark := range marksBefore {
		if parts := strings.Split(text, mark); len(parts) > 1 {
			for i := 1; i < len(parts); i++ {
				parts[i] = m.maskHead(parts[i])
			}
			text = strings.Join(parts, mark)
		}
	}
	return text
}

// maskTail masks the longest end of text that is a piece of a value.
func (m *Masks) maskTail(text string) string {
	length, mask := m.longestPiece(len(text), func(length int) string { return text[len(text)-length:] })
	return text[:len(text)-length] + mask
}

// maskHead masks the longest start of text that is a piece of a value.
func (m *Masks) maskHead(text string) string {
	length, mask := m.longestPiece(len(text), func(length int) string { return text[:length] })
	return mask + text[length:]
}

// longestPiece returns the greatest length, up to most, for which a needle holds the piece, and that needle's mask.
// A piece that the mask shows too, such as the name before a simple value, does not count.
func (m *Masks) longestPiece(most int, piece func(length int) string) (longest int, mask string) {
	for _, n := range m.needles {
		if most < minPiece || !strings.Contains(n.text, piece(minPiece)) {
			continue
		}
		length := sort.Search(most, func(length int) bool { return !strings.Contains(n.text, piece(length+1)) })
		if length > longest && !strings.Contains(n.mask, piece(length)) {
			longest, mask = length, n.mask
		}
	}
	return longest, mask
}
