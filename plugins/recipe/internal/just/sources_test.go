package just

import (
	"slices"
	"testing"
)

func TestFollow(t *testing.T) {
	t.Setenv("TEAM", "/team")
	for line, want := range map[string]string{
		"import 'a b.just'\r\n":     "/p/a b.just",
		`import?"a\"b.just" # note`: `/p/a"b.just`,
		"import x'$TEAM/a.just'":    "/team/a.just",
		"mod? docs":                 "/p/docs/mod.just",
		"mod docs '../d'":           "/d/justfile",
		"import := 'a'":             "",
		"import file:":              "",
		"mod name:":                 "",
		"modules:":                  "",
	} {
		var s Sources
		s.follow("/p", line)
		if s.Unsure || want == "" && s.Watched != nil || want != "" && !slices.Contains(s.Watched, want) {
			t.Errorf("%q gave %+v", line, s)
		}
	}
	var s Sources
	s.follow("/p", "import '''a.just'''")
	if !s.Unsure {
		t.Errorf("a string of another kind gave %+v", s)
	}
}
