package runs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

var cleaned = map[string]string{
	"\x1b[1;38;5;2mok\x1b[0m\n":                    "ok\n",
	"\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x1b(B": "link",
	"a\r\nb\r\n":                            "a\r\nb\r\n",
	"start\n 1%\r50%\r100%\r\ndone":         "start\n100%\r\ndone",
	"\r1%\r2%\r":                            "2%",
	"working\r\x1b[Kdone\n":                 "done\n",
	"working\x1b[2K\x1b[1G":                 "",
	"spin é\b/\b-\n":                        "spin -\n",
	"keep\na 1%\nb 1%\n\x1b[2Aa 9%\nb 9%\n": "keep\na 9%\nb 9%\n",
	"\b\x1b[99Atop\x1b":                     "top",
}

func TestClean(t *testing.T) {
	for raw, want := range cleaned {
		sdktest.Equal(t, Clean(raw), want)
	}
}

func FuzzCleanLeavesNothingThatRedraws(f *testing.F) {
	for raw := range cleaned {
		f.Add(raw)
	}
	redraws := regexp.MustCompile(`[\x1b\x08]|\r[^\r\n]|\r$`)
	f.Fuzz(func(t *testing.T, raw string) {
		if got := Clean(raw); redraws.MatchString(got) || len(got) > len(raw) || Clean(got) != got {
			t.Errorf("%q became %q", raw, got)
		}
	})
}

func TestRedrawnLinesDoNotCountTowardTheLimit(t *testing.T) {
	r := begun(t, session(t))
	_, _ = r.streams[Stdout].Write([]byte(strings.Repeat("\rdownloading", 10_000) + "\rdone\n"))
	sdktest.Equal(t, View{Limit: 100, Clean: true}.Show(r.Outputs()), Shown{Stdout: "done\n"})
}

func TestNewOutputEndsAtWholeCharactersAndCodes(t *testing.T) {
	s := session(t)
	r := begun(t, s)
	var shown []string
	for _, piece := range []string{"a\xe2\x82", "\xac\x1b[3", "1mb"} {
		_, _ = r.streams[Stdout].Write([]byte(piece))
		shown = append(shown, View{Limit: 100, Clean: true}.Show(r.TakeNew(s)).Stdout)
	}
	sdktest.Equal(t, strings.Join(shown, "|"), "a|€|b")
}

func TestAPatternIsFoundAcrossReads(t *testing.T) {
	r := begun(t, session(t))
	pattern, err := Pattern("^ready$")
	sdktest.Must(t, err)
	watch := outputWatch{Wait: Wait{Pattern: pattern}}
	for _, piece := range []string{strings.Repeat("not ready\n", 100_000) + "re", "a"} {
		_, _ = r.streams[Stderr].Write([]byte(piece))
		sdktest.Equal(t, watch.satisfied(&r.Record), false)
	}
	_, _ = r.streams[Stderr].Write([]byte("dy\n"))
	sdktest.Equal(t, watch.satisfied(&r.Record), true)
}

func TestARemarkThatIsRepeatedAtTheEndShowsOnce(t *testing.T) {
	const hint = "lds: a.test is not an allowed host\n"
	for printed, want := range map[string]string{
		"one\n\n" + hint + "two\n" + hint:      "one\ntwo\n" + hint,
		"one\n" + hint + hint:                  "one\n" + hint,
		"one\n\n" + hint + "two\n":             "one\n\n" + hint + "two\n",
		"one\n" + hint + "lds: other\n" + hint: "one\n" + hint + "lds: other\n",
	} {
		r := begun(t, session(t))
		_, _ = r.streams[Stderr].Write([]byte(printed))
		sdktest.Equal(t, View{Limit: 1000}.Show(r.Outputs()).Stderr, want)
	}
}
