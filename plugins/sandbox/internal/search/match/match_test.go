package match

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// agree checks each of a Matcher's answers against package regexp.
func agree(t *testing.T, query string, caseSensitive bool, content string) {
	t.Helper()
	pattern, err := Compile(query, Options{Regex: true, CaseSensitive: caseSensitive})
	if err != nil {
		return
	}
	check := func(what string, got, want any, err error) {
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%s of %q (case: %t) in %q:\ngot  %v, %v\nwant %v", what, query, caseSensitive, content, got, err, want)
		}
	}
	m, data := pattern.NewMatcher(t.Context()), []byte(content)

	var gotLines, wantLines []string
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if pattern.re.MatchString(line) {
			wantLines = append(wantLines, line)
		}
	}
	err = m.Lines(data, func(line Line) bool {
		gotLines = append(gotLines, string(line.Text))
		return true
	})
	check("the lines", fmt.Sprintf("%q", gotLines), fmt.Sprintf("%q", wantLines), err)

	matches, err := m.Matches(data)
	check("Matches", matches, pattern.re.Match(data), err)

	var all [][]int
	err = m.eachWatched(data, func(offsets []int) bool {
		all = append(all, offsets)
		return true
	})
	check("the offsets", all, pattern.re.FindAllSubmatchIndex(data, -1), err)
}

func TestAMatcherAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int, from []string) (s string) {
		for range 1 + random.IntN(n) {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	syntax := strings.Fields(`a B k s é ab | ? + * *? {2} {0,1} . ^ $ (a|Bk) (b*) [ab] [^a] \b \B \w \W \d \s \pL
		\A \z \n (?i) (?s) (?-m) _ \x20 \x{FFFD}`)
	characters := strings.Split("a,A,b,B,k,\u212A,ſ,S,é,É,\n,\r\n, ,_,1,\xe9,\x80", ",")
	for range 6000 {
		agree(t, pick(6, syntax), random.IntN(2) == 0, pick(80, characters))
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(`func \(\w+ \*Server\) \w+`, false, "x\nFUNC (s *server) Run\r\n")
	f.Add(`\b(\d*)$|\Qa(`, true, "é1\n\xffa(")
	f.Fuzz(func(t *testing.T, query string, caseSensitive bool, content string) {
		if len(query) < 100 && len(content) < 1000 {
			agree(t, query, caseSensitive, content)
		}
	})
}

// manyStates returns text in which `a[ab]{20}c` has about a million states.
func manyStates(size int) string {
	random, text := rand.New(rand.NewPCG(3, 4)), make([]byte, size)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	return string(text)
}

func TestAFullCacheChangesNoAnswer(t *testing.T) {
	text := manyStates(30_000)
	agree(t, `a[ab]{20}c`, true, text+"a"+strings.Repeat("b", 20)+"c\n"+text+strings.Repeat("b", 21)+"c")
}

func TestMatchingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	pattern, err := Compile(`[ab]{300}a[ab]{300}\d`, Options{Regex: true})
	sdktest.Must(t, err)
	m, data := pattern.NewMatcher(ctx), []byte(manyStates(4<<20))
	_, err = m.Matches(data)
	for _, err := range []error{err, m.Lines(data, nil), m.Each(data, nil)} {
		sdktest.Equal(t, errors.Is(err, context.Canceled), true)
	}
}

func TestARegexIsNarrowedByItsLiteral(t *testing.T) {
	for query, want := range map[string]string{
		`func \(\w+ \*Server\) \w+`: `["erver) "]`,
		`TODO|FIXME`:                `["todo" "fixme"]`,
		`\w+`:                       `[]`,
	} {
		pattern, err := Compile(query, Options{Regex: true})
		sdktest.Must(t, err)
		var got []string
		for _, n := range pattern.literals {
			got = append(got, string(n.text))
		}
		sdktest.Equal(t, fmt.Sprintf("%q", got), want)
	}
}

func TestTemplate(t *testing.T) {
	pattern, err := Compile(`(a)(?P<name>b)(c)?`, Options{Regex: true})
	sdktest.Must(t, err)
	data := []byte("ab")
	for replacement, want := range map[string]string{
		"$1_x${2}y$0": "a_xbyab", "${name}$name[$3]": "bb[]", "$$1 $this $ $": "$1 $this $ $", `\1`: `\1`,
	} {
		template, err := pattern.Template(replacement)
		sdktest.Must(t, err)
		sdktest.Equal(t, template.Expand(data, pattern.re.FindSubmatchIndex(data)), want)
	}
	for _, replacement := range []string{"$4", "${other}", "$10"} {
		_, err := pattern.Template(replacement)
		sdktest.Contains(t, fmt.Sprint(err), "no such group")
	}
}
