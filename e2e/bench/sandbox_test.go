package bench

import (
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// serveUncut starts lds with room for a whole tree in one result.
func serveUncut(w *rig.World) *rig.Agent {
	w.Config("max_output = 16777216")
	return w.Serve()
}

func BenchmarkSearch(b *testing.B) {
	sdktest.Need(b, "rg")
	w := corpus(b)
	agent := serveUncut(w)
	const method = `func \(\w+ \*Server\) \w+`
	for _, c := range []struct {
		what, query          string
		regex, caseSensitive bool
		target               float64
	}{
		{"a literal", "ErrUnexpectedEOF", false, true, 1.5},
		{"a literal, any case", "ErrUnexpectedEOF", false, false, 1.5},
		{"a regex", method, true, true, 2},
		{"a regex, any case", method, true, false, 2},
	} {
		flags := []string{"--line-number", "--hidden", "--glob=!.git"}
		if !c.regex {
			flags = append(flags, "--fixed-strings")
		}
		if !c.caseSensitive {
			flags = append(flags, "--ignore-case")
		}
		var ours, theirs string
		compare("`search_files`, "+c.what, "ripgrep", c.target, 11,
			func() {
				ours = agent.OK(
					"search_files",
					rig.Args{"query": c.query, "regex": c.regex, "case_sensitive": c.caseSensitive, "max_results": 20_000},
				)
			},
			func() { theirs = w.Run("rg", append(flags, c.query, ".")...) })
		if got, want := strings.Count(ours, `"line":`), strings.Count(theirs, "\n")+1; got != want {
			b.Errorf("%s: lds found %d lines, and ripgrep %d", c.what, got, want)
		}
	}
}

func BenchmarkTree(b *testing.B) {
	w := corpus(b)
	agent, peer := serveUncut(w), filesystemServer(b, w)
	var ours string
	compare("`tree`, whole", "filesystem server", 0.2, 7,
		func() { ours = agent.OK("tree", rig.Args{"max_depth": 100, "max_entries": 10_000_000}) },
		func() { peer.OK("directory_tree", rig.Args{"path": w.Dir, "excludePatterns": []string{".git"}}) })
	sdktest.Contains(b, ours, `"unsafe/unsafe.go"`, `],"truncated":false}`)
}

func BenchmarkReadFile(b *testing.B) {
	w := rig.New(b)
	w.InitRepo(map[string]string{"src/pkg/file.go": strings.Repeat("\tfmt.Println(\"a line of code\")\n", 100)})
	agent, peer := w.Serve(), filesystemServer(b, w)
	call := rig.Args{"path": w.Dir + "/src/pkg/file.go"}
	compare("`read_file`, 3 KB", "filesystem server", 1, 1001,
		func() { agent.OK("read_file", call) },
		func() { peer.OK("read_text_file", call) })
}
