package match

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLiterals bounds the alternatives that are each looked for.
const maxLiterals = 16

// byFrequency lists bytes from the most common in source code. Others are rare.
const byFrequency = " \te0trnai,soc1ldu)(x.f/p2m=_\"gh:b3A{}4v6S8ERT5yCI7w9kODPNLMF-[]*BUV"

// A literal is text that a match must hold.
type literal struct {
	text []byte
	// fold says that ASCII letters match in either case.
	fold bool
	// rarest and second are the offsets of the two bytes to scan for.
	rarest, second int
	// scansOneByte says that the rarest byte has one spelling, and is seldom met.
	scansOneByte bool
}

func newLiteral(text string, fold bool) literal {
	l := literal{text: []byte(text), fold: fold}
	if fold {
		l.text = bytes.Map(func(r rune) rune {
			if r < utf8.RuneSelf {
				return unicode.ToLower(r)
			}
			return r
		}, l.text)
	}
	offsets := make([]int, len(l.text))
	for i := range offsets {
		offsets[i] = i
	}
	slices.SortStableFunc(offsets, func(a, b int) int { return rarity(l.text[b]) - rarity(l.text[a]) })
	l.rarest, l.second = offsets[0], offsets[min(1, len(offsets)-1)]
	b := l.text[l.rarest]
	l.scansOneByte = (!fold || b < 'a' || b > 'z') && (len(l.text) == 1 || rarity(b) > len(byFrequency)*3/4)
	return l
}

func rarity(b byte) int {
	if i := strings.IndexByte(byFrequency, b); i >= 0 {
		return i
	}
	if b >= 0xC0 { // the first byte of a character is shared by its whole script
		return 0
	}
	return len(byFrequency)
}

// index returns the first offset in data, from from on, at which l occurs, or len(data).
func (l *literal) index(data []byte, from int) int {
	for last := len(data) - len(l.text); from <= last; from++ {
		rarest := data[from+l.rarest : last+l.rarest+1]
		var skipped int
		if l.scansOneByte {
			skipped = bytes.IndexByte(rarest, l.text[l.rarest])
		} else {
			skipped = indexPair(rarest, data[from+l.second:], l.text[l.rarest], l.text[l.second])
		}
		if skipped < 0 {
			break
		}
		from += skipped
		found := data[from : from+len(l.text)]
		if bytes.Equal(found, l.text) || l.fold && bytes.EqualFold(found, l.text) {
			return from
		}
	}
	return len(data)
}

// indexPair returns the first i at which first[i] is a and second[i] is b, or -1.
// It ignores the bit 0x20 of each byte, which makes the two cases of a letter equal.
// second is at least as long as first.
func indexPair(first, second []byte, a, b byte) int {
	const ones, caseBit = 0x0101010101010101, 0x20
	wantA, wantB := uint64(a)*ones, uint64(b)*ones
	// hits tests eight places at once. Its lowest set bit is the top one of the first byte that fits.
	hits := func(x, y []byte) uint64 {
		differences := (binary.LittleEndian.Uint64(x) ^ wantA | (binary.LittleEndian.Uint64(y) ^ wantB)) &^ (caseBit * ones)
		return (differences - ones) &^ differences
	}
	i := 0
	second = second[:len(first)]
	for ; i < len(first)-32; i += 32 {
		x, y := first[i:i+32:i+32], second[i:i+32:i+32]
		if (hits(x, y)|hits(x[8:], y[8:])|hits(x[16:], y[16:])|hits(x[24:], y[24:]))&(0x80*ones) != 0 {
			break
		}
	}
	for ; i < len(first)-8; i += 8 {
		if found := hits(first[i:], second[i:]) & (0x80 * ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for ; i < len(first); i++ {
		if (first[i]^a|(second[i]^b))&^caseBit == 0 {
			return i
		}
	}
	return -1
}

// required returns literals of which every match of re holds one, or nil.
func required(re *syntax.Regexp) []literal {
	switch re.Op {
	case syntax.OpLiteral:
		return longestRun(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []literal
		for _, sub := range re.Sub {
			if found := required(sub); shortest(found) > shortest(best) {
				best = found
			}
		}
		return best
	case syntax.OpAlternate:
		var all []literal
		for _, sub := range re.Sub {
			found := required(sub)
			all = append(all, found...)
			if found == nil || len(all) > maxLiterals {
				return nil
			}
		}
		return all
	}
	return nil
}

func shortest(literals []literal) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}

// longestRun returns the longest part of runes that can be found by comparing
// bytes. U+FFFD cannot, as it matches any invalid byte. Nor can a letter with
// a case outside ASCII, which k and s have too; failing all else, the cases of
// one such letter are the alternatives.
func longestRun(runes []rune, fold bool) []literal {
	var best []rune
	start := 0
	for i, r := range runes {
		forms := cases(r, fold)
		if r == utf8.RuneError || len(forms) > 1 && slices.Max(forms) >= utf8.RuneSelf {
			start = i + 1
		} else if i+1-start > len(best) {
			best = runes[start : i+1]
		}
	}
	if len(best) > 0 {
		return []literal{newLiteral(string(best), fold)}
	}
	var alternatives []literal
	if len(runes) > 0 && runes[0] != utf8.RuneError {
		for _, r := range cases(runes[0], fold) {
			alternatives = append(alternatives, newLiteral(string(r), false))
		}
	}
	return alternatives
}

func cases(r rune, fold bool) []rune {
	forms := []rune{r}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		forms = append(forms, other)
	}
	return forms
}
