package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/search/match"
)

// agree checks a scan, through a buffer small enough to cut lines, against
// running the regexp on every line.
func agree(t *testing.T, query string, caseSensitive bool, content string) {
	t.Helper()
	pattern, err := match.Compile(query, match.Options{Regex: true, CaseSensitive: caseSensitive})
	hasMark := strings.HasPrefix(content, text.BOM) || text.Encoding{}.For([]byte(content)).Converts()
	if err != nil || hasMark || strings.Contains(content, "\x00") {
		return
	}
	var lines []string
	for line := range strings.Lines(content) {
		lines = append(lines, string(withoutEnding([]byte(line))))
	}
	var want []Match
	for i, line := range lines {
		if len(line) > maxShown {
			return
		}
		if pattern.Regexp().MatchString(line) {
			before, after := lines[max(0, i-2):i], lines[i+1:min(len(lines), i+3)]
			want = append(want, Match{Line: i + 1, Text: line, Before: before, After: after})
		}
	}
	s := newScanner(t.Context(), Query{Pattern: pattern, Output: Matches, Context: 2})
	s.buffer = make([]byte, 8)
	got, err := s.scan(strings.NewReader(content), "", len(content)+1)
	if err != nil || !slices.Equal(flatten(got.Matches), flatten(want)) {
		t.Fatalf("%q (case: %t) in %q:\ngot  %v, %v\nwant %v", query, caseSensitive, content, got, err, want)
	}
}

func flatten(matches []Match) (flat []string) {
	for _, m := range matches {
		flat = slices.Concat(flat, m.Before, []string{fmt.Sprint(m.Line), m.Text}, m.After)
	}
	return flat
}

func TestScanAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int, from ...string) (s string) {
		for range 1 + random.IntN(n) {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	for range 3000 {
		query := pick(4, "a", "B", "é", "ab", "|", "?", "*", ".", "^", "$", `\b`, " ")
		agree(t, query, random.IntN(2) == 0, pick(40, "a", "A", "b", "é", "\n", "\r\n", " ", "\xe9"))
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`func \(\w+ \*Server\) \w+`, false, "x\nFUNC (s *server) Run\r\n")
	f.Fuzz(agree)
}
