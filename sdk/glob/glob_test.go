package glob_test

import (
	"fmt"
	"testing"

	"github.com/lds/lds/sdk/glob"
	"github.com/lds/lds/sdk/sdktest"
)

func Example() {
	pattern, _ := glob.Compile("build")
	fmt.Println(pattern.Match("app/build"), pattern.Match("app/build/main.o"), pattern.Covers("app/build/main.o"))
	// Output: true false true
}

func TestWhatAGlobMeans(t *testing.T) {
	for _, c := range []struct {
		glob, path      string
		matches, covers bool
	}{
		{"*.pem", "a/b/key.pem", true, true},
		{"*.pem", "a/KEY.PEM", false, false},
		{" build/ ", "a/build/x", false, true},
		{"/build", "a/build", false, false},
		{"./build", "build/x", false, true},
		{"deploy/**", "deploy", true, true},
		{"deploy/**", "deploy/a/b", true, true},
		{"deploy/**", "deployment", false, false},
		{"docs/*.md", "docs/a/b.md", false, false},
		{"**/.claude/hooks", ".claude/hooks/run", false, true},
		{"{ci/run,Makefile}", "Makefile", true, true},
		{"{ci/run,Makefile}", "a/Makefile", false, false},
		{`a\*`, "a*", true, true},
		{"[", "[", false, false},
	} {
		pattern, _ := glob.Compile(c.glob)
		if matches, covers := pattern.Match(c.path), pattern.Covers(c.path); matches != c.matches || covers != c.covers {
			t.Errorf("%q on %q: Match is %t, and Covers %t", c.glob, c.path, matches, covers)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, bad := range []string{"", " ./", "!keep", "[", "{a"} {
		sdktest.Contains(t, fmt.Sprint(glob.Check(bad)), "is not a glob")
	}
	sdktest.Must(t, glob.Check("~/secrets/**"))
}
