package match

import (
	"bytes"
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
	// rare is the offset of the byte to scan for, and variants its spellings.
	rare     int
	variants []byte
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
	rarity := func(b byte) int {
		if i := strings.IndexByte(byFrequency, b); i >= 0 {
			return i
		}
		if b >= 0xC0 { // the first byte of a character is shared by its whole script
			return 0
		}
		return len(byFrequency)
	}
	for i, b := range l.text {
		if rarity(b) > rarity(l.text[l.rare]) {
			l.rare = i
		}
	}
	b := l.text[l.rare]
	l.variants = []byte{b}
	if fold && 'a' <= b && b <= 'z' {
		l.variants = append(l.variants, b-'a'+'A')
	}
	return l
}

// index returns the first offset in data, from from on, at which l occurs with
// its rare byte spelt as variant, or len(data).
func (l *literal) index(data []byte, from int, variant byte) int {
	last := len(data) - len(l.text)
	for ; from <= last; from++ {
		i := bytes.IndexByte(data[from+l.rare:last+l.rare+1], variant)
		if i < 0 {
			break
		}
		from += i
		// Setting 0x20 makes the two cases of a letter equal, and rules most places out.
		if data[from]|0x20 != l.text[0]|0x20 {
			continue
		}
		if found := data[from : from+len(l.text)]; bytes.Equal(found, l.text) || l.fold && bytes.EqualFold(found, l.text) {
			return from
		}
	}
	return len(data)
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
