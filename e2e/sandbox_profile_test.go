package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestFileToolsPrintNoMoreThanTheShell(t *testing.T) {
	t.Parallel()
	sdktest.Need(t, "rg")
	w := rig.New(t)
	code := strings.Repeat("func a() {\n\treturn \"quoted\"\n}\n\n// other\n// lines\n", 10)
	w.InitRepo(map[string]string{"a.go": code, "src/b.go": code, "src/c.go": "return\n"})
	a := w.Serve("--plugins", "sandbox", "--profile", "code")
	a.OK("list_files", nil) // the first reply tells of the session
	for _, c := range []struct {
		tool    string
		args    rig.Args
		command string
	}{
		{"search_files", rig.Args{"query": "return"}, "rg -n return </dev/null"},
		{"search_files", rig.Args{"query": "return", "context_lines": 1}, "rg -n -C1 return </dev/null"},
		{"search_files", rig.Args{"query": "return", "path": "a.go"}, "rg -n return a.go"},
		{"search_files", rig.Args{"query": "return", "output": "count"}, "rg -c return </dev/null"},
		{"find_files", rig.Args{"pattern": "*.go"}, "rg --files -g '*.go'"},
		{"list_files", rig.Args{"path": "src"}, "ls src"},
		{"read_file", rig.Args{"path": "a.go"}, "cat a.go"},
		{"read_file", rig.Args{"path": "a.go", "start_line": 2, "end_line": 9}, "sed -n 2,9p a.go"},
	} {
		ours, theirs := a.OK(c.tool, c.args), w.Try(w.Command("sh", "-c", c.command)).Stdout
		if ours == "" || len(ours) > len(theirs) || slices.Contains([]byte("{["), ours[0]) {
			t.Errorf("%s %v gives\n%s\nwhere %s prints\n%s", c.tool, c.args, ours, c.command, theirs)
		}
	}
}
