package bench

import (
	"fmt"
	"os"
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
	// common has more matches than one result holds, so both sides count them.
	const method, common = `func \(\w+ \*Server\) \w+`, `\w+\d{3}[A-Z]`
	for _, c := range []struct {
		what, query          string
		regex, caseSensitive bool
		target               float64
	}{
		{"a literal", "ErrUnexpectedEOF", false, true, 1},
		{"a literal, any case", "ErrUnexpectedEOF", false, false, 1},
		{"a regex", method, true, true, 2},
		{"a regex, any case", method, true, false, 2},
		{"`\\w+\\d{3}[A-Z]`, counted", common, true, true, 2.5},
		{"`[A-Z]{12,}\\(`", `[A-Z]{12,}\(`, true, true, 2.5},
	} {
		flags := []string{"--line-number", "--hidden", "--glob=!.git", "--no-unicode"}
		if !c.regex {
			flags = append(flags, "--fixed-strings")
		}
		if !c.caseSensitive {
			flags = append(flags, "--ignore-case")
		}
		var ours, theirs string
		call := rig.Args{"query": c.query, "regex": c.regex, "case_sensitive": c.caseSensitive, "max_results": 20_000}
		if c.query == common {
			call["output"], flags = "count", append(flags, "--count")
		}
		compare("`search_files`, "+c.what, "ripgrep", c.target, 11,
			func() { ours = agent.OK("search_files", call) },
			func() { theirs = w.Run("rg", append(flags, c.query, ".")...) })
		if got, want := strings.Count(ours, `{"path":`), strings.Count(theirs, "\n")+1; got != want {
			b.Errorf("%s: lds found %d lines, and ripgrep %d", c.what, got, want)
		}
	}
}

func BenchmarkFindFiles(b *testing.B) {
	sdktest.Need(b, "rg")
	w := corpus(b)
	agent := serveUncut(w)
	var ours, theirs string
	compare("`find_files`, `*_test.go`", "`rg --files -g`", 1.1, 21,
		func() { ours = agent.OK("find_files", rig.Args{"pattern": "*_test.go", "max_results": 100_000}) },
		func() { theirs = w.Run("rg", "--files", "--hidden", "--glob=!.git", "--glob=*_test.go") })
	sdktest.Equal(b, strings.Count(ours, "_test.go"), strings.Count(theirs, "_test.go"))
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
	compare("`read_file`, 3 KB", "filesystem server", 0.6, 1001,
		func() { agent.OK("read_file", call) },
		func() { peer.OK("read_text_file", call) })
}

func BenchmarkWriteFile(b *testing.B) {
	for _, folders := range []int{2, 5000} {
		w := rig.New(b)
		w.InitRepo(map[string]string{"src/ours.go": "", "src/theirs.go": ""})
		for i := range folders - 1 {
			w.Must(os.MkdirAll(fmt.Sprintf("%s/%d/%d", w.Dir, i%50, i), 0o755))
		}
		w.Run("sync")
		agent, peer := w.Serve(), filesystemServer(b, w)
		turn := 0
		write := func(a *rig.Agent, name string) func() {
			return func() {
				turn++
				content := strings.Repeat(fmt.Sprintf("\tfmt.Println(\"line %9d\")\n", turn), 100)
				a.OK("write_file", rig.Args{"path": w.Dir + "/src/" + name, "content": content})
			}
		}
		what := fmt.Sprintf("`write_file`, 3 KB, among %d folders", folders)
		compare(what, "filesystem server", 3, 301, write(agent, "ours.go"), write(peer, "theirs.go"))
	}
}
