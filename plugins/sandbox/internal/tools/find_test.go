package tools

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func newCodeHost(t *testing.T, content fileSet) *sdktest.Host {
	h := newHost(t, content)
	h.SetProfile(sdk.ProfileCode)
	return h
}

func TestFindFiles(t *testing.T) {
	h := newCodeHost(t, fileSet{
		".gitignore": "out", "a.go": "", "src/b.go": "", "src/c.txt": "", "src/x.go/d.md": "", "out/e.go": "", "n\nl": "",
	})
	sdktest.Must(t, os.Chtimes(h.Root()+"/a.go", time.Time{}, time.Unix(1, 0)))
	for _, c := range []struct {
		call args
		want string
	}{
		{args{"pattern": "*.go"}, "a.go\nsrc/b.go\n"},
		{args{"pattern": "**/*.go", "newest_first": true}, "src/b.go\na.go\n"},
		{args{"pattern": "*.go", "ignored": true, "exclude": []string{"src"}}, "a.go\nout/e.go\n"},
		{args{"pattern": "src/*"}, "src/b.go\nsrc/c.txt\n"},
		{args{"pattern": "x.go"}, "src/x.go/d.md\n"},
		{args{"pattern": h.Root() + "/src/*.txt"}, "src/c.txt\n"},
		{args{"pattern": "*.go", "path": "src"}, "src/b.go\n"},
		{args{"pattern": "*.go", "working_dir": "src"}, "b.go\n"},
		{args{"pattern": "n*"}, "\"n\\nl\"\n"},
		{args{"pattern": "*.go", "max_results": 1}, "a.go\n[more: continue with offset=1]\n"},
		{args{"pattern": "*.go", "offset": 1}, "src/b.go\n"},
		{args{"pattern": "*.go", "offset": 2}, "[no matches]\n[offset 2 is past the end: there are 2 results]\n"},
		{args{"pattern": "e.go"}, "[no matches]\n[the glob \"e.go\" selects no file]\n" +
			"[left out, as git ignores them: out/; set ignored to include them]\n"},
	} {
		equal(t, h.OK("find_files", c.call).Text, c.want)
	}
	h.SetProfile(sdk.ProfileFull)
	equal(t, h.OK("find_files", args{"pattern": "*.txt"}).Text, `{"files":["src/c.txt"],"truncated":false}`)
}

func TestSearchOutputs(t *testing.T) {
	h := newCodeHost(t, fileSet{"a": "hit\r\n2\r\nhit\r\n4\r\n5\r\n6\r\n7\r\nhit", "b": "x\nhit hit\n", "c": "none"})
	for _, c := range []struct {
		call args
		want string
	}{
		{args{}, "a\n1:hit\n3:hit\n8:hit\nb\n2:hit hit\n"},
		{args{"path": "a", "context_lines": 1}, "1:hit\n2-2\n3:hit\n4-4\n--\n7-7\n8:hit\n"},
		{args{"path": "a", "context_lines": 3}, "1:hit\n2-2\n3:hit\n4-4\n5-5\n6-6\n7-7\n8:hit\n"},
		{args{"offset": 2, "max_results": 1}, "a\n8:hit\n[more: continue with offset=3]\n"},
		{args{"output": "files"}, "a\nb\n"},
		{args{"output": "count"}, "a:3\nb:1\n"},
		{args{"output": "count", "max_results": 1}, "a:3\n[4 on all pages]\n[more: continue with offset=1]\n"},
		{args{"query": "2\nhit", "multiline": true, "context_lines": 1}, "a\n1-hit\n2:2\n3:hit\n4-4\n"},
		{args{"query": `(?s)^4.*?6$`, "regex": true, "multiline": true}, "a\n4:4\n5:5\n6:6\n"},
		{args{"query": `t\s`, "regex": true, "multiline": true, "output": "count"}, "a:2\nb:1\n"},
	} {
		if c.call["query"] == nil {
			c.call["query"] = "hit"
		}
		equal(t, h.OK("search_files", c.call).Text, c.want)
	}
	h.SetProfile(sdk.ProfileFull)
	equal(t, h.OK("search_files", args{"query": "x\nh", "multiline": true}).Text,
		`{"matches":[{"path":"b","line":1,"end_line":2,"text":"x\nhit hit"}],"truncated":false}`)
	equal(t, h.OK("search_files", args{"query": "none", "output": "count"}).Text,
		`{"counts":[{"path":"c","count":1}],"total":1,"truncated":false}`)
}

func TestPagesFitTheLimitAndLoseNothing(t *testing.T) {
	content := fileSet{}
	for i := range 70 {
		content[fmt.Sprintf("f%02d", i)] = strings.Repeat("hit \"quoted\" \t<é>\n", 1+i%7)
	}
	h := newHost(t, content)
	want := found(h, args{"query": "hit", "max_results": 1000})
	h.Wire.MaxOutput = 1500
	var got []string
	for more := (page{Truncated: true}); more.Truncated; {
		call := args{"query": "hit", "offset": more.NextOffset}
		got, more = append(got, found(h, call)...), sdktest.Get[matchList](h, "search_files", call).page
	}
	equal(t, got, want)

	h.SetProfile(sdk.ProfileCode)
	text := h.OK("search_files", args{"query": "hit", "context_lines": 2}).Text
	equal(t, len(text) <= 1500 && strings.Contains(text, "[more: continue with offset="), true)
}

func TestNoAnswerIsEmptyWithoutItsReason(t *testing.T) {
	h := newCodeHost(t, fileSet{
		"app/[id]/page.tsx": "hit", "app/[[...all]]/page.tsx": "hit", "a.js": "hit", "scripts/run": "deploy",
		".gitignore": "scripts/*", "bin": "\x00packed", "key.pem": "secret", "old.txt": "R\xe9gl\xe9",
	})
	h.SetConfig("[files]\nhide = ['*.pem']")
	sdktest.Must(t, os.Symlink("app", h.Root()+"/link"))
	include := func(globs ...string) args { return args{"query": "hit", "output": "files", "include": globs} }
	for _, c := range []struct {
		call args
		want string
	}{
		{include("app/[id]/page.tsx"), "app/[id]/page.tsx\n"},
		{include("app/[[...all]]/*.tsx"), "app/[[...all]]/page.tsx\n"},
		{include("!*.tsx"), "a.js\n"},
		{include("*.js", "*.py"), "a.js\n[the glob \"*.py\" selects no file]\n"},
		{args{"query": "deploy", "path": "scripts"}, "[no matches]\n[left out, as git ignores them: scripts/run;"},
		{args{"query": "deploy", "path": "scripts", "ignored": true}, "scripts/run\n1:deploy\n"},
		{args{"query": "a|b", "path": "app"}, "[no matches]\n[the query was taken as plain text"},
		{args{"query": `a\nb`, "regex": true, "path": "app"}, "[no matches]\n[a match lies within one line unless multiline"},
		{args{"query": "Réglé", "path": "old.txt"}, "[no matches]\n[not UTF-8, so the query cannot match there: old.txt"},
		{args{"query": "Réglé", "encoding": "windows-1252"}, "old.txt\n1:Réglé\n"},
	} {
		got := h.OK("search_files", c.call).Text
		equal(t, got[:min(len(got), len(c.want))], c.want)
	}
	text := h.OK("search_files", args{"query": "packed", "exclude": []string{"app"}}).Text
	sdktest.Contains(t, text, "binary files are not searched: bin", "links are not followed: link",
		"hidden paths left out: 1", "by your globs: app/")
	equal(t, strings.Contains(text, "pem"), false)
	h.SetProfile(sdk.ProfileFull)
	sdktest.Contains(t, h.OK("tree", args{"path": "scripts"}).Text, "as git ignores them: scripts/run")
}

func TestASlowRegexOnALongLineAnswers(t *testing.T) {
	h := newHost(t, fileSet{"min.js": strings.Repeat("var a=b;", 250_000) + "123" + strings.Repeat("z", 1000)})
	call := args{"query": `.{0,300}\d{3}.{0,300}`, "regex": true}
	h.Wire.TimeoutMs = 10_000 // regexp alone takes several times that
	sdktest.Contains(t, sdktest.Get[matchList](h, "search_files", call).Matches[0].Text, "var a=b;123")
	h.Wire.TimeoutMs = 200
	call["replacement"] = "x"
	h.Fail("replace_in_files", call, sdk.CodeTimeout)
}

func TestABareRepositoryShowsItsCheckouts(t *testing.T) {
	h, origin := newHost(t, nil), sdktest.TempDir(t)
	sdktest.InitRepo(t, origin, fileSet{"f": "hit"})
	sdktest.Git(t, h.Root(), "clone", "-q", "--bare", origin, ".bare")
	sdktest.WriteFiles(t, h.Root(), fileSet{".git": "gitdir: ./.bare\n"})
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", "main")
	sdktest.Git(t, h.Root(), "worktree", "add", "-q", "topic")
	got := sdktest.Get[snapshotResult](h, "project_snapshot", nil)
	equal(t, got.Tree.Entries, []string{"main/", "main/f", "topic/", "topic/f"})
	equal(t, got.Git.Checkouts, []checkoutState{{"main", "main"}, {"topic", "topic"}})
	equal(t, got.Git.StagedDiffStat+got.Git.Error, "")
	equal(t, found(h, args{"query": "hit"}), []string{"main/f:1", "topic/f:1"})
	equal(t, len(sdktest.Get[listResult](h, "list_files", nil).Entries), 2)

	h.Wire.Settings.AllowedCommands = []string{"sh"}
	equal(t, sh(t, h, "git branch other").Changes, sdk.Changes{})
}

func TestFindFilesKeepsTheOrderOfAWalk(t *testing.T) {
	content := fileSet{}
	for i := range 400 {
		content[fmt.Sprint(i%7, "/", i%5, "/", strings.Repeat("d/", i%3), i)] = "x"
	}
	h := newHost(t, content)
	want := sdktest.Get[fileList](h, "search_files", args{"query": "x", "output": "files", "max_results": 400}).Files
	for _, limit := range []int{1, 13, 150, 400} {
		equal(t, sdktest.Get[fileList](h, "find_files", args{"pattern": "*", "max_results": limit}).Files, want[:limit])
	}
}

func TestAPartOfANameFindsNothingAndSaysWhy(t *testing.T) {
	h := newHost(t, fileSet{"page.tsx": ""})
	sdktest.Contains(t, h.OK("find_files", args{"pattern": "page"}).Text, "a glob matches a whole name")
}
