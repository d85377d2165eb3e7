package tools

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func found(h *sdktest.Host, call args) (places []string) {
	for _, m := range sdktest.Get[matchList](h, "search_files", call).Matches {
		places = append(places, fmt.Sprint(m.Path, ":", m.Line))
	}
	return places
}

func TestSearch(t *testing.T) {
	h := newHost(t, fileSet{
		"a.go":          "x\r\nNeedle.\r\ny\r\n",
		"src/b.go":      "needle!\n",
		"src/gen/c.txt": "needle\n",
		"build/d.go":    "needle\n",
		".gitignore":    "build/\r\n",
		"min.js":        strings.Repeat("é", 500_000) + "pin" + strings.Repeat("z", 1000),
	})
	for _, c := range []struct {
		call args
		want string
	}{
		{args{}, "[a.go:2 src/b.go:1 src/gen/c.txt:1]"},
		{args{"case_sensitive": true, "include": []string{"*.{go,rs}"}}, "[src/b.go:1]"},
		{args{"query": "needle."}, "[a.go:2]"},
		{args{"query": "^needle.$", "regex": true}, "[a.go:2 src/b.go:1]"},
		{args{"exclude": []string{"gen"}}, "[a.go:2 src/b.go:1]"},
		{args{"include": []string{"src/gen"}}, "[src/gen/c.txt:1]"},
		{args{"path": "src", "exclude": []string{"gen/**"}}, "[src/b.go:1]"},
		{args{"path": "build"}, "[build/d.go:1]"},
		{args{"path": h.Root() + "/a.go"}, "[a.go:2]"},
	} {
		if c.call["query"] == nil {
			c.call["query"] = "needle"
		}
		equal(t, fmt.Sprint(found(h, c.call)), c.want)
	}
	equal(t, h.OK("search_files", args{"query": "needle", "context_lines": 3, "max_results": 1}).Text,
		`{"matches":[{"path":"a.go","line":2,"text":"Needle.","before":["x"],"after":["y"]}],"truncated":true,`+
			`"next_offset":1}`)
	long := sdktest.Get[matchList](h, "search_files", args{"query": "pin"}).Matches[0].Text
	equal(t, long, "…"+strings.Repeat("é", 50)+"pin"+strings.Repeat("z", 297)+"…")
}

func TestSearchReturnsTheFirstMatches(t *testing.T) {
	content := fileSet{}
	var want []string
	for i := range 600 {
		name := fmt.Sprintf("d%02d/f%03d", i/10, i)
		content[name], want = "hit\n", append(want, name+":1")
	}
	h := newHost(t, content)
	for _, limit := range []int{1, 32, 333, 600} {
		equal(t, found(h, args{"query": "hit", "max_results": limit}), want[:limit])
	}
}

func TestTreeLimits(t *testing.T) {
	h := newHost(t, fileSet{"a/b/c": "", "build1/x": "", ".cache/y": "", "z.log": "", ".gitignore": "*.log"})
	list := func(call args) treeResult { return sdktest.Get[treeResult](h, "tree", call) }
	equal(t, list(args{"max_depth": 2, "exclude": []string{"build*", ".cache/**"}}).Entries,
		[]string{".gitignore", "a/", "a/b/"})
	equal(t, list(args{"path": "a", "max_entries": 2}), treeResult{Path: "a", Entries: []string{"a/b/", "a/b/c"}})
	equal(t, list(args{"path": "a", "max_entries": 1}).Truncated, true)
	equal(t, slices.Contains(list(args{"respect_gitignore": false}).Entries, "z.log"), true)
	equal(t, h.OK("list_files", args{"path": "a/b"}).Text,
		`{"path":"a/b","entries":[{"name":"c","type":"file","size":0}],"truncated":false}`)
}

func TestTreeIgnoresWhatGitDoes(t *testing.T) {
	h := newHost(t, nil)
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	content := fileSet{}
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/"} {
		for _, name := range []string{"x.log", "y.txt", "keep.log", "Z.LOG"} {
			content[dir+name] = ""
		}
	}
	sdktest.InitRepo(t, h.Root(), fileSet{"a/b/keep.log": "", "x.log": ""})
	sdktest.WriteFiles(t, h.Root(), content)
	patterns := strings.Fields("*.log keep.log a b/ /a a/* **/b a/**/y.txt * */ /y.* [xy].*")
	for round := range 40 {
		for _, file := range []string{".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"} {
			var rules strings.Builder
			for range random.IntN(4) {
				rules.WriteString(pick("", "", "!") + pick(patterns...) + pick("\n", "\r\n", " \n"))
			}
			content[file] = rules.String()
		}
		sdktest.WriteFiles(t, h.Root(), content)
		sdktest.WriteFiles(t, os.Getenv("HOME"), fileSet{".config/git/ignore": pick("", "y.txt")})
		sdktest.Git(t, h.Root(), "config", "core.ignoreCase", fmt.Sprint(round%4 == 0))
		for _, path := range []string{".", "a"} {
			want := slices.Sorted(strings.FieldsSeq(sdktest.Git(t, h.Root(), "ls-files", "-co", "--exclude-standard", path)))
			got := sdktest.Get[treeResult](h, "tree", args{"path": path}).Entries
			got = slices.DeleteFunc(got, func(name string) bool { return strings.HasSuffix(name, "/") })
			equal(t, slices.Sorted(slices.Values(got)), want)
		}
	}
}

func TestNestedCheckouts(t *testing.T) {
	h := newHost(t, nil)
	sdktest.InitRepo(t, h.Root(), fileSet{"a.txt": "hit", ".gitignore": "*.md\n.worktrees/"})
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", "wt")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", ".worktrees/other")
	sdktest.InitRepo(t, h.Root()+"/lib", fileSet{".gitignore": "*.txt", "b.txt": "hit"})
	sdktest.WriteFiles(t, h.Root(), fileSet{"lib/c.md": "hit", "wt/d.md": "hit"})
	equal(t, found(h, args{"query": "hit"}), []string{"a.txt:1", "lib/c.md:1"})
	equal(t, found(h, args{"query": "hit", "path": "wt"}), []string{"wt/a.txt:1"})
	equal(t, found(h, args{"query": "hit", "path": ".worktrees/other"}), []string{".worktrees/other/a.txt:1"})
}

func TestASnapshotOpensNoRepositoryThatTheAgentWrote(t *testing.T) {
	h := sdktest.New(t, Plugin())
	sdktest.InitRepo(t, h.Root(), map[string]string{
		"app/HEAD": "ref: refs/heads/forged\n", "app/objects/keep": "", "app/refs/keep": "",
		"app/config": "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n",
	})
	h.Wire.Root += "/app"
	if text := h.OK("project_snapshot", nil).Text; strings.Contains(text, "on forged") {
		t.Errorf("git read the forged repository: %s", text)
	}
}
