package tools

import (
	"os"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func TestReplaceInFilesIsOneStep(t *testing.T) {
	h := newCodeHost(t, fileSet{
		"a.go": "old(old)\nOld\n", "~/b.go": text.BOM + "x\r\nold\r\n", "out/c.go": "old", ".gitignore": "out", "d.md": "old",
	})
	before := allFiles(t, h)
	call := args{"query": "old", "replacement": "$1new", "include": []string{"*.go"}, "dry_run": true}
	const diff = "+++ a.go\n@@ -1 +1 @@\n-old(old)\n+$1new($1new)\n+++ ~/b.go\n@@ -2 +2 @@\n-old\n+$1new\n"
	const summary = `"old" -> "$1new": 3` + "\n3 replacements in 2 files"
	equal(t, h.OK("replace_in_files", call).Text, diff+summary+"\ndry run: nothing changed")
	equal(t, allFiles(t, h), before)

	call["dry_run"] = false
	id, _ := strings.CutPrefix(h.OK("replace_in_files", call).Text, summary+": a.go, ~/b.go\nsnapshot_id: ")
	equal(t, sdktest.ReadFile(t, h.Root(), "~/b.go"), text.BOM+"x\r\n$1new\r\n")
	sdktest.Contains(t, h.OK("replace_in_files", call).Text, "0 replacements", "as git ignores them: out/")
	sdktest.Contains(t, h.OK("sandbox_history", nil).Text, "replace_in_files: modified ~/b.go and 1 more")
	h.OK("sandbox_rollback", args{"snapshot_id": id})
	equal(t, allFiles(t, h), before)
}

func TestAReplacementShowsTheWordsThatItChanged(t *testing.T) {
	h := newCodeHost(t, fileSet{"a": "valid(x)\nif isInvalid || valid {\nvalid_valid", "b": "0 1 2 3 4 5 6 7 8 9"})
	got := h.OK("replace_in_files", args{"query": "valid", "replacement": "ok"}).Text
	sdktest.Contains(t, got, `"valid" -> "ok": 2
"isInvalid" -> "isInok": 1
"valid_valid" -> "ok_ok": 2
5 replacements in 1 file: a
`)
	got = h.OK("replace_in_files", args{"query": `\d`, "replacement": "$0\n", "regex": true}).Text
	sdktest.Contains(t, got, `"7" -> "7\n": 1`+"\nother text: 2\n")
}

func TestReplaceWithARegex(t *testing.T) {
	h := newHost(t, nil)
	for _, c := range []struct{ before, query, replacement, want string }{
		{"get_a(1) get_b(2)", `get_(\w)\((\d)\)`, "$1_of[${2}]", "a_of[1] b_of[2]"},
		{"a  \r\n\r\nb\t\r\n", `\s+$`, "", "a\r\n\r\nb\r\n"},
		{text.BOM + "a\nb", `^`, "> ", text.BOM + "> a\n> b"},
		{"a\r\nb\r\nc\r\n", `a\nb`, "1\n2\n3", "1\r\n2\r\n3\r\nc\r\n"},
		{"/* a\nb */ c", `(?s)/\*.*?\*/ `, "", "c"},
		{"caf\xe9 a", ` a$`, " b", "caf\xe9 b"},
		{"\xff\xfea\x00\n\x00", "a", "é", "\xff\xfe\xe9\x00\n\x00"},
	} {
		sdktest.WriteFiles(t, h.Root(), fileSet{"f": c.before})
		h.OK("replace_in_files", args{"query": c.query, "replacement": c.replacement, "regex": true})
		equal(t, sdktest.ReadFile(t, h.Root(), "f"), c.want)
	}
}

func TestReplaceInFilesIsAllOrNone(t *testing.T) {
	h := newHost(t, fileSet{"a": "old", "justfile": "old", "sjis": "\x8c\x8f old"})
	before := allFiles(t, h)
	call := args{"query": "old", "replacement": "né"}
	sdktest.Contains(t, h.Fail("replace_in_files", call, requests.CodeNeeded).Text, "justfile", "exclude")
	call["exclude"] = []string{"justfile"}
	sdktest.Contains(t, h.Fail("replace_in_files", call, text.CodeEncoding).Text, "sjis")
	h.Fail("replace_in_files", args{"query": "old", "replacement": "$1", "regex": true}, sdk.CodeInvalidArgument)
	equal(t, allFiles(t, h), before)
}

func TestApplyPatchTakesWhatGitPrints(t *testing.T) {
	long := strings.Repeat("the same line\n", 20)
	h := newRepo(t, fileSet{
		"edited": long + "a\n", "gone": "g\n", "old name": long + "1\n", "run": "#!x\n", "bin": "\x00\x01", "empty": "",
		"é \"q\"": "1\n", "crlf": "1\r\n2\r\n", "file": "f\n", "source": "one\ntwo\nthree\nfour\nfive\n",
	})
	before := workFiles(t, h)
	diff := sh(t, h, `sed -i.bak 's/^a$/b/' edited; rm edited.bak gone empty file; mkdir -p d/e file; echo x > file/in
		mv 'old name' 'd/e/new name'; echo 2 >> 'd/e/new name'; chmod +x run bin; mv bin d/bin; printf n > new; chmod +x new
		echo 2 > 'é "q"'; printf '1\r\n3\r\n' > crlf; cp source copy; echo six >> copy; echo zero >> source
		git add -A; git diff --cached -M -C`)
	sdktest.Contains(t, diff.Stdout, "rename from old name", "copy from source", "new mode 100755")
	after := workFiles(t, h)
	rollBackWhole(h, diff.SnapshotID)

	got := sdktest.Get[batchResult](h, "apply_patch", args{"patch": diff.Stdout})
	equal(t, workFiles(t, h), after)
	sdktest.Contains(t, got.PlainText(), "+++ edited\n@@ -21 +21 @@\n-a\n+b\n", "moved: bin to d/bin\n", "deleted: gone\n")
	back := rollBackWhole(h, *got.SnapshotID)
	equal(t, workFiles(t, h), before)
	undoOK(t, h, *back.SnapshotID)
	equal(t, workFiles(t, h), after)
}

func TestApplyPatchTakesTheBeginPatchForm(t *testing.T) {
	h := newHost(t, fileSet{"sub/a": "1\r\n2\r\n", "sub/b": "b\n", "sub/c": "c\n", "sub/d": "d\n"})
	sdktest.Must(t, os.Chmod(h.Root()+"/sub/a", 0o750))
	before := allFiles(t, h)
	const start = "*** Begin Patch\n*** Update File: a\n*** Move to: x/a\n@@\n 1\n-2\n+two\n*** Delete File: b\n" +
		"*** Delete File: c\n*** Add File: c\n+new\n\n+c\n"
	for ending, code := range map[string]string{
		"*** Update File: d\n-e\n":                  edit.CodeNoMatch,
		"*** Update File: b\n-b\n":                  sdk.CodeNotFound,
		"*** Add File: d\n+d\n":                     sdk.CodeAlreadyExists,
		"*** Update File: d\n*** Move to: c\n":      sdk.CodeAlreadyExists,
		"*** Add File: .mcp.json\n+{}\n":            requests.CodeNeeded,
		"*** Update File: d\n*** Move to: .envrc\n": requests.CodeNeeded,
	} {
		h.Fail("apply_patch", args{"patch": start + ending + "*** End Patch", "working_dir": "sub"}, code)
		equal(t, allFiles(t, h), before)
	}
	h.Fail("apply_patch", args{"patch": "--- a/sub/a\n+++ /dev/null\n@@\n-1\n"}, edit.CodeNoMatch)
	h.Fail("apply_patch", args{"path": "sub/a"}, sdk.CodeInvalidArgument)

	id := idOf(h, "apply_patch", args{"patch": start + "*** End Patch", "working_dir": "sub"})
	sdktest.Contains(t, strings.Join(allFiles(t, h), "|"), "/sub/x/a -rwxr-x--- 1\r\ntwo\r\n", " new\n\nc\n|/sub/d")
	h.OK("sandbox_rollback", args{"path": "sub/b"})
	equal(t, sdktest.ReadFile(t, h.Root(), "sub/b")+sdktest.ReadFile(t, h.Root(), "sub/c"), "b\nnew\n\nc\n")
	rollBackWhole(h, id)
	equal(t, allFiles(t, h), before)
}

func TestAPatchCopiesAProtectedFileAndDoesNotChangeIt(t *testing.T) {
	h := newHost(t, fileSet{"justfile": "a:\n"})
	const copied = "diff --git a/justfile b/notes\ncopy from justfile\ncopy to notes\n@@\n-a:\n+b:\n"
	const changed = "diff --git a/justfile b/justfile\n@@\n-a:\n+c:\n"
	h.Fail("apply_patch", args{"patch": copied + changed}, requests.CodeNeeded)
	h.OK("apply_patch", args{"patch": copied})
	equal(t, sdktest.ReadFile(t, h.Root(), "justfile")+sdktest.ReadFile(t, h.Root(), "notes"), "a:\nb:\n")
}
