package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/text"
)

// agree checks a scan, through a buffer small enough to cut lines, against
// running the regexp on every line.
func agree(t *testing.T, query string, caseSensitive bool, content string) {
	t.Helper()
	pattern, err := Compile(query, true, caseSensitive)
	if err != nil || strings.Contains(content, "\x00") || !text.IsText([]byte(content)) ||
		strings.HasPrefix(content, text.BOM) {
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
		if pattern.re.MatchString(line) {
			want = append(
				want,
				Match{Line: i + 1, Text: line, Before: lines[max(0, i-2):i], After: lines[i+1 : min(len(lines), i+3)]},
			)
		}
	}
	s := newScanner(t.Context(), Query{Pattern: pattern, Context: 2, MaxResults: len(content)})
	s.buffer = make([]byte, 8)
	got, err := s.scan(strings.NewReader(content), "", nil)
	if err != nil || fmt.Sprintf("%q", flatten(got)) != fmt.Sprintf("%q", flatten(want)) {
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
	for range 8000 {
		query := pick(
			5,
			"a",
			"B",
			"k",
			"s",
			"é",
			"ab",
			"|",
			"?",
			"+",
			"*",
			"{2}",
			"{0,1}",
			".",
			"^",
			"$",
			"(a|Bk)",
			"[ab]",
			`\b`,
			"(?i)",
			"\uFFFD",
			" ",
			"_",
		)
		agree(
			t,
			query,
			random.IntN(2) == 0,
			pick(30, "a", "A", "b", "B", "k", "\u212A", "ſ", "S", "é", "É", "\n", "\r\n", " ", "_", "\xe9"),
		)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`func \(\w+ \*Server\) \w+`, false, "x\nFUNC (s *server) Run\r\n")
	f.Fuzz(agree)
}

func TestARegexIsNarrowedByItsLiteral(t *testing.T) {
	for query, want := range map[string]string{`func \(\w+ \*Server\) \w+`: "[erver) erver) ]", `TODO|FIXME`: "[todo todo fixme fixme]", `\w+`: "[]"} {
		pattern, err := Compile(query, true, false)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, n := range pattern.needles {
			got = append(got, string(n.text))
		}
		if strings.Join(strings.Fields(fmt.Sprint(got)), " ") != want {
			t.Errorf("%s: got %q, want %s", query, got, want)
		}
	}
}
