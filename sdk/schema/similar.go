package schema

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/lds/lds/sdk/clip"
)

// Nearest returns the candidate that is spelled most like word, or "" if there
// are no candidates. It may be nothing like word; for a hint, use [Similar].
func Nearest(word string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	word = strings.ToLower(clip.Line(word, 100))
	distance := func(candidate string) int { return levenshtein.ComputeDistance(word, strings.ToLower(candidate)) }
	return slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
}

// Similar returns the candidate that word is likely a misspelling of, or else
// the only one that begins with word and an underscore, or else "".
func Similar(word string, candidates []string) string {
	word = clip.Line(word, 100)
	var misspelled, longer []string
	for _, candidate := range candidates {
		if misspells(word, candidate) {
			misspelled = append(misspelled, candidate)
		} else if strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(word)+"_") {
			longer = append(longer, candidate)
		}
	}
	if len(misspelled) == 0 && len(longer) == 1 {
		return longer[0]
	}
	return Nearest(word, misspelled)
}

// misspells reports whether two names differ by no more than a typing error, or a shortened last word.
// Words that both begin with do not count, since git_revert is no slip for git_reset.
func misspells(a, b string) bool {
	split := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' })
	}
	wordsA, wordsB := split(a), split(b)
	isCompound := len(wordsA) > 1
	for len(wordsA) > 1 && len(wordsB) > 1 && wordsA[0] == wordsB[0] {
		wordsA, wordsB = wordsA[1:], wordsB[1:]
	}
	a, b = strings.Join(wordsA, ""), strings.Join(wordsB, "")
	length, distance := min(len(a), len(b)), levenshtein.ComputeDistance(a, b)
	// One is the other with letters left out of the middle, as secs is seconds.
	if isCompound && len(wordsA) == 1 && len(wordsB) == 1 && length >= 4 && distance == max(len(a), len(b))-length &&
		a[:3] == b[:3] && a[len(a)-1] == b[len(b)-1] {
		return true
	}
	switch distance {
	case 0:
		return true
	case 1:
		return length >= 3
	case 2:
		sameLetters := slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
		return length >= 9 || length >= 4 && sameLetters
	}
	return false
}
