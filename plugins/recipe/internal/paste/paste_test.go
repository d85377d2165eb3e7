package paste

import (
	"testing"

	"github.com/lds/lds/plugins/recipe/internal/just"
)

// risk returns that of p in the script `before{{p}}after`, or with quote(p).
func risk(before, after string, quoted bool) Risk {
	p := just.Expr{List: []just.Expr{{Text: "variable"}, {Text: "p"}}}
	if quoted {
		p = just.Expr{List: []just.Expr{{Text: "call"}, {Text: "quote"}, p}}
	}
	r := &just.Recipe{Shebang: true, Parameters: []just.Parameter{{Name: "p"}}, Body: [][]just.Expr{
		{{Text: "#!/bin/bash"}}, {{Text: before}, {List: []just.Expr{p}}, {Text: after}},
	}}
	return Risks(&just.Module{}, r)[Input{Name: "p"}]
}

func TestWhereQuoteIsEnough(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          Risk
	}{
		{"grep -e ", " file", 0},
		{"git commit --message=", "", 0},
		{"bash build.sh -c ", "", 0},
		{"python3 tool.py -c ", "", 0},
		{"sh -c 'echo \"$1\"' sh ", "", 0},
		{"echo hi > ", "", 0},
		{"[[ ", " == x ]]", 0},
		{"[[ ", " -eq 1 ]]", Bare},
		{"echo $(( ", " ))", Bare},
		{"echo \"${x:-", "}\"", Bare},
		{"echo $", "", Bare},
		{"echo \\", "", Bare},
		{"env bash -e -o pipefail -c ", "", Bare},
		{"command eval ", "", Bare},
		{"python3 -c ", "", Bare},
		{"ssh host ", "", Bare},
		{"if ", "", Bare},
	} {
		if got := risk(c.before, c.after, true); got != c.want {
			t.Errorf("%s{{quote(p)}}%s has risk %d, want %d", c.before, c.after, got, c.want)
		}
	}
}

func FuzzAnUnquotedPasteIsNeverSafe(f *testing.F) {
	f.Add("echo \"$(cat <<E\n", "\nE\n)\"")
	f.Fuzz(func(t *testing.T, before, after string) {
		if risk(before, after, false) == 0 {
			t.Errorf("%s{{p}}%s counts as safe", before, after)
		}
	})
}
