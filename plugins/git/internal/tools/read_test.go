package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/sdktest"
)

// oddConfig changes all that a user's config can change about git's output.
const oddConfig = `[color]
ui = always
diff = always
[core]
pager = false
quotePath = true
[diff]
noprefix = true
mnemonicPrefix = true
external = false
renames = false
context = 0
suppressBlankEmpty = true
[status]
showUntrackedFiles = no
renames = false
showStash = true
[log]
showSignature = true
decorate = full
date = relative
[format]
pretty = oneline
[i18n]
logOutputEncoding = UTF-16
[blame]
ignoreRevsFile = missing
[grep]
patternType = perl
[column]
ui = always
`

func useOddConfig(t *testing.T) {
	sdktest.WriteFiles(t, os.Getenv("HOME"), files{".gitconfig": sdktest.GitConfig + oddConfig})
}

func TestStatusIsExact(t *testing.T) {
	f := setup(t)
	f.commit("More", files{"old name.txt": "one\ntwo\nthree\n", "link": "x"})
	f.git("mv", "old name.txt", "né w.txt")
	f.write(files{"a.txt": "changed\n", "-dash": "", "dir/deep/new\nline": "", "staged": "1"})
	f.git("add", "staged")
	f.remove("b.txt")
	f.remove("link")
	sdktest.Must(t, os.Symlink("a.txt", filepath.Join(f.dir, "link")))
	head := f.git("rev-parse", "HEAD")
	useOddConfig(t)

	equal(t, get[statusResult](f, "git_status", nil), statusResult{
		Branch:  new("main"),
		HeadSHA: &head,
		Staged:  []git.Change{{Path: "né w.txt", Kind: "renamed", OldPath: "old name.txt"}, {Path: "staged", Kind: "new"}},
		Unstaged: []git.Change{
			{Path: "a.txt", Kind: "modified"},
			{Path: "b.txt", Kind: "deleted"},
			{Path: "link", Kind: "typechange"},
		},
		Untracked: []string{"-dash", "dir/deep/new\nline"},
	})
}

func TestUnbornAndDetachedHead(t *testing.T) {
	f := unborn(t)
	equal(t, f.OK("git_status", nil).Text,
		`{"branch":null,"head_sha":null,"staged":[],"unstaged":[],"untracked":[],"clean":true,"unborn_branch":"main"}`)
	equal(t, f.OK("git_log", nil).Text, `{"commits":[],"has_more":false}`)
	equal(t, get[worktreeStateResult](f, "git_worktree_state", nil).Branch, "main")
	equal(t, get[worktreeListResult](f, "git_worktree_list", nil).Worktrees,
		[]worktreeEntry{{Path: f.dir, Branch: new("main")}})
	sdktest.Contains(t, f.Fail("git_worktree_add", args{"name": "w", "branch": "w"}, "not_found").Text, "git_commit")
	f.Fail("git_show", nil, "not_found")
	f.write(files{"a": "1\n", "b": "2\n"})
	f.git("add", "a")
	sdktest.Contains(t, get[diffResult](f, "git_diff", nil).Patch, "+1")
	equal(t, get[commitResult](f, "git_commit", args{"message": "First"}).FilesChanged, 2)
	sdktest.Contains(t, f.OK("git_show", nil).Text, `"file_count":2`, `"parents":[]`)

	f.git("switch", "-q", "--detach")
	equal(t, get[statusResult](f, "git_status", nil), statusResult{HeadSHA: new(f.git("rev-parse", "HEAD")), Clean: true})
	equal(t, get[worktreeStateResult](f, "git_worktree_state", nil).Branch, "HEAD")
	equal(t, get[branchListResult](f, "git_branch_list", nil).Current, nil)
}

func TestLogFilters(t *testing.T) {
	f := unborn(t)
	for i, c := range []struct{ file, author, message string }{
		{"a.go", "Ann <ann@example.com>", "Add a.*"},
		{"docs/b.md", "Bö <bo@example.com>", "Add b\n\nfirst line\nsecond line"},
		{"c.go", "Ann <ann@example.com>", "Add c"},
	} {
		f.write(files{c.file: "x"})
		f.git("add", "-A")
		f.git("commit", "-q", "-m", c.message, "--author", c.author, "--date", fmt.Sprint(1700000000+i*100, " +0000"))
	}
	useOddConfig(t)
	for _, c := range []struct {
		args args
		want string
	}{
		{nil, "Add c,Add b,Add a.*,"},
		{args{"max_count": 0}, "more"},
		{args{"max_count": "1"}, "Add c,more"},
		{args{"max_count": 3}, "Add c,Add b,Add a.*,"},
		{args{"author": "Bö <bo@"}, "Add b,"},
		{args{"author": "ANN"}, ""},
		{args{"author": "Ann", "max_count": 1}, "Add c,more"},
		{args{"grep": ".*"}, "Add a.*,"},
		{args{"grep": "line\nsecond"}, "Add b,"},
		{args{"since": 1700000100}, "Add c,Add b,"},
		{args{"since": "2023-11-14T22:15:00Z", "author": "Ann"}, "Add c,"},
		{args{"paths": []string{"*.go"}}, "Add c,Add a.*,"},
		{args{"paths": []string{":!*.go"}}, "Add b,"},
		{args{"paths": []string{filepath.Join(f.dir, "docs")}}, "Add b,"},
		{args{"ref": "HEAD~2..HEAD~1"}, "Add b,"},
	} {
		result, got := get[logResult](f, "git_log", c.args), ""
		for _, commit := range result.Commits {
			got += commit.Summary + ","
		}
		if result.HasMore {
			got += "more"
		}
		if got != c.want {
			t.Errorf("%v: got %q, want %q", c.args, got, c.want)
		}
	}
	sha := f.git("rev-parse", "HEAD")
	equal(t, get[logResult](f, "git_log", nil).Commits[0].Commit,
		git.Commit{Commit: reports.Commit{
			SHA: sha, ShortSHA: sha[:7], Summary: "Add c", Author: "Ann <ann@example.com>", Timestamp: 1700000200,
		}})
	f.Fail("git_log", args{"since": "yesterday"}, "invalid_argument")
	f.Fail("git_log", args{"ref": "nowhere"}, "not_found")
}

func TestDiffSides(t *testing.T) {
	f := setup(t)
	f.git("branch", "old")
	f.commit("Second", files{"é c.txt": "1\n\n2\n"})
	f.write(files{"a.txt": "staged\n"})
	f.git("add", "a.txt")
	f.write(files{"é c.txt": "1\n\nlatin \xe9\n", "b.txt": "b\n"})
	useOddConfig(t)
	for _, c := range []struct {
		args args
		want []string
	}{
		{nil, []string{"a.txt", "é c.txt"}},
		{args{"staged": true}, []string{"a.txt"}},
		{args{"staged": false}, []string{"é c.txt"}},
		{args{"path": "a.txt"}, []string{"a.txt"}},
		{args{"path": "."}, []string{"a.txt", "é c.txt"}},
		{args{"base": "old", "staged": true}, []string{"a.txt", "é c.txt"}},
		{args{"base": "old..main"}, []string{"é c.txt"}},
		{args{"base": "main...old"}, nil},
	} {
		result := get[diffResult](f, "git_diff", c.args)
		var got []string
		for _, file := range result.Files {
			got = append(got, file.Path)
		}
		equal(t, got, c.want)
		equal(t, []int{result.FileCount, strings.Count(result.Patch, "diff --git")}, []int{len(c.want), len(c.want)})
	}
	sdktest.Contains(t, get[diffResult](f, "git_diff", nil).Patch, "--- a/a.txt\n+++ b/a.txt\n", "+++ b/é c.txt",
		" 1\n \n-2\n+latin \uFFFD\n")
	equal(t, get[diffResult](f, "git_diff", args{"stat": true, "staged": true}).changes,
		changes{FileCount: 1, Files: []git.FileStat{{Path: "a.txt", Added: 1, Deleted: 1}}})
	f.Fail("git_diff", args{"base": "old", "staged": false}, "invalid_argument")
}

func TestBigPatchIsCut(t *testing.T) {
	f := setup(t)
	f.write(files{"a.txt": strings.Repeat("a long line\n", 100_000) + "the end\n"})
	text := f.OK("git_diff", nil).Text
	sdktest.Contains(t, text, `"truncated":true`, "+the end", `"added":100001`, "stat")
	if len(text) > 100<<10 {
		t.Errorf("the result has %d bytes", len(text))
	}
}

func TestShowAndBlame(t *testing.T) {
	f := setup(t)
	first := f.commit("Add\n\nWhy.", files{"dir/-f [1].txt": "one\ntwo\n", "dir/sub/bin": "\x00\x01"})
	second := f.commit("Edit", files{"dir/-f [1].txt": "one\n2\nthree\n"})
	f.write(files{"dir/-f [1].txt": "one\n2\nthree\nfour\n"})
	useOddConfig(t)

	sdktest.Contains(t, f.OK("git_show", args{"ref": first}).Text, `"message":"Add\n\nWhy."`, `+two`, `"binary":true`)
	sdktest.Contains(t, f.OK("git_show", args{"ref": first, "path": "dir/-f [1].txt"}).Text, `"content":"one\ntwo\n"`,
		`"size":8`)
	sdktest.Contains(t, f.OK("git_show", args{"ref": "HEAD:dir/-f [1].txt", "start_line": 3}).Text, `"content":"three\n"`)
	sdktest.Contains(t, f.OK("git_show", args{"path": "dir/"}).Text, `"entries":["-f [1].txt","sub/"]`)
	sdktest.Contains(t, f.OK("git_show", args{"path": "dir/sub/bin"}).Text, `"size":2,"binary":true}`)
	f.Fail("git_show", args{"path": "missing"}, "not_found")

	blamed := get[blameResult](f, "git_blame", args{"path": "dir/-f [1].txt"})
	equal(t, blamed.Lines, []git.BlameLine{
		{Line: 1, ShortSHA: first[:7], Text: "one"}, {Line: 2, ShortSHA: second[:7], Text: "2"},
		{Line: 3, ShortSHA: second[:7], Text: "three"}, {Line: 4, ShortSHA: "0000000", Text: "four"},
	})
	equal(t, blamed.Commits[1], get[logResult](f, "git_log", nil).Commits[0].Commit)
	equal(t, get[blameResult](f, "git_blame", args{"path": "dir/-f [1].txt", "start_line": 2, "end_line": 99}).Lines,
		blamed.Lines[1:])
	f.Fail("git_blame", args{"path": "missing"}, "not_found")
	f.Fail("git_blame", args{"path": "a.txt", "start_line": 9}, "invalid_argument")
	f.Fail("git_show", args{"ref": "HEAD@{99}"}, "not_found")
	f.Fail("git_blame", args{"path": "a.txt", "start_line": 2, "end_line": 1}, "invalid_argument")

	outside := sdktest.TempDir(t)
	sdktest.WriteFiles(t, outside, files{"-f [1].txt": "private\n"})
	f.remove("dir")
	sdktest.Must(t, os.Symlink(outside, filepath.Join(f.dir, "dir")))
	f.Fail("git_blame", args{"path": "dir/-f [1].txt"}, "path_not_allowed")
}

func TestReadsLeaveTheIndexAlone(t *testing.T) {
	f := setup(t)
	stale := time.Now().Add(-time.Hour)
	sdktest.Must(t, os.Chtimes(filepath.Join(f.dir, "a.txt"), stale, stale))
	before := f.read(".git/index")
	for tool, a := range map[string]args{
		"git_status": nil, "git_diff": nil, "git_worktree_state": nil, "git_stash_list": nil,
		"git_blame": {"path": "a.txt"},
	} {
		f.OK(tool, a)
		if f.read(".git/index") != before {
			t.Fatalf("%s wrote the index", tool)
		}
	}
}

func TestWorkingDir(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.write(files{"sub/new": ""})
	equal(t, get[statusResult](w, "git_status", nil).Untracked, []string{"sub/new"})
	sdktest.Contains(t, f.OK("git_status", args{"working_dir": ".worktrees/w"}).Text, `"branch":"w"`)
	sdktest.InitRepo(t, filepath.Join(f.dir, "nested"), files{"x": ""})
	f.git("init", "-q", "--bare", "bare")
	for _, dir := range []string{"..", ".git", "nested", "bare", ".worktrees/w/sub", sdktest.TempDir(t)} {
		f.Fail("git_status", args{"working_dir": dir}, "path_not_allowed")
	}

	// As a root, a bare repository is only a folder of the checkout around it.
	f.Wire.Root = filepath.Join(f.dir, "bare")
	sdktest.Contains(t, f.OK("git_log", nil).Text, "First")
	f.Wire.Root = sdktest.TempDir(t)
	sdktest.Git(t, f.Root(), "init", "-q", "--bare")
	f.Fail("git_log", nil, "not_a_repository")
}

func TestEnvironmentCannotRedirect(t *testing.T) {
	f := setup(t)
	t.Setenv("GIT_DIR", sdktest.TempDir(t))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(sdktest.TempDir(t), "index"))
	t.Setenv("GIT_LITERAL_PATHSPECS", "1")
	equal(t, get[statusResult](f, "git_status", nil).Clean, true)
	equal(t, len(get[logResult](f, "git_log", args{"paths": "a.txt"}).Commits), 1)
}
