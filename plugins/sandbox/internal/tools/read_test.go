package tools

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestReading(t *testing.T) {
	const content = text.BOM + "one\r\ntwo\r\nthree\r\n"
	h := newHost(t, fileSet{"f": content})
	for _, c := range []struct {
		tool string
		call args
		want string
	}{
		{"read_file", args{}, content},
		{"read_file", args{"end_line": 2}, "1: one\n2: two"},
		{"read_file", args{"start_line": 3, "end_line": 9}, "3: three"},
		{"read_file", args{"start_line": 7}, "[nothing at line 7: the file has 3 lines]"},
		{"sandbox_read", args{}, "one\ntwo\nthree"},
		{"sandbox_read", args{"offset": 1, "limit": 1}, "two"},
		{"sandbox_read", args{"offset": 5}, ""},
		{"sandbox_head", args{"lines": 1}, "one"},
		{"sandbox_tail", args{"lines": 2}, "two\nthree"},
	} {
		c.call["path"] = "f"
		equal(t, h.OK(c.tool, c.call).Text, c.want)
	}
	h.Fail("read_file", args{"path": "f", "start_line": 3, "end_line": 2}, sdk.CodeInvalidArgument)
	many := sdktest.Get[readManyResult](h, "read_files",
		args{"files": []args{{"path": "../x"}, {"path": "f", "start_line": 3}, {"path": "none"}}}).Files
	equal(t, []string{many[0].Error.Code, *many[1].Content, many[2].Error.Code},
		[]string{sdk.CodePathNotAllowed, "3: three", sdk.CodeNotFound})
}

func TestWhatIsNotTextIsNamed(t *testing.T) {
	h := newHost(t, fileSet{"bin": "a\x00b", "bigbin": strings.Repeat("\x00", 2<<20)})
	sdktest.Must(t, syscall.Mkfifo(h.Root()+"/pipe", 0o600))
	for _, tool := range []string{"read_file", "sandbox_tail", "edit_file", "sandbox_append", "search_files"} {
		h.Fail(tool, withPath("bin")[tool], text.CodeBinary)
		h.Fail(tool, withPath("bigbin")[tool], text.CodeBinary)
		sdktest.Contains(t, h.Fail(tool, withPath("pipe")[tool], sdk.CodeInvalidArgument).Text, "FIFO")
	}
	sdktest.Contains(t, h.OK("search_files", args{"query": "a"}).Text, `"matches":[]`)
}

func TestLargeFilesCostLittleMemory(t *testing.T) {
	h := newHost(t, fileSet{"log": strings.Repeat("a line\n", 20_000)})
	f, err := os.OpenFile(h.Root()+"/log", os.O_WRONLY, 0)
	sdktest.Must(t, err)
	_, err = f.WriteAt([]byte("\nlast\n"), 256<<20) // line 20,001 is a hole
	sdktest.Must(t, err)
	sdktest.Must(t, f.Close())

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	sdktest.Contains(t, h.OK("read_file", args{"path": "log"}).Text, "continue with start_line")
	equal(t, h.OK("read_file", args{"path": "log", "start_line": 20_002}).Text, "20002: last")
	sdktest.Contains(t, h.OK("read_file", args{"path": "log", "start_line": 20_001}).Text,
		"this line has 268295456 bytes", "start_line=20002")
	sdktest.Contains(t, h.OK("sandbox_read", args{"path": "log"}).Text, "continue with sandbox_read offset=14607")
	equal(t, h.OK("sandbox_tail", args{"path": "log", "lines": 1}).Text, "last")
	sdktest.Contains(t, h.OK("sandbox_tail", args{"path": "log"}).Text, "truncated")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	sdktest.Contains(t, h.OK("search_files", args{"query": "last"}).Text, "log: it has a line of over 16 MiB")
}

func TestReadImage(t *testing.T) {
	h := newHost(t, fileSet{"a.jpg": "\x89PNG\r\n\x1a\n....", "b.webp": "RIFF\x00\x00\x00\x00WEBPVP8 ", "c.png": "words"})
	sdktest.Contains(t, string(h.OK("read_image", args{"path": "a.jpg"}).Content.GetBlocksJson()[0]), "image/png",
		"iVBORw0KGgo")
	sdktest.Contains(t, string(h.OK("read_image", args{"path": "b.webp"}).Content.GetBlocksJson()[0]), "image/webp")
	h.Fail("read_image", args{"path": "c.png"}, codeNotImage)
	t.Setenv("LOCALMCP_MAX_IMAGE", "5")
	h.Fail("read_image", args{"path": "a.jpg"}, sdk.CodeTooLarge)
}

func TestProjectSnapshot(t *testing.T) {
	h := newHost(t, fileSet{"README.md": "héllo", "src/deep/a.go": "a\n"})
	if got := sdktest.Get[snapshotResult](h, "project_snapshot", nil); got.Git != nil || got.Readme.Content != "héllo" {
		t.Errorf("outside git: %+v", got)
	}
	sdktest.InitRepo(t, h.Root(), nil)
	sdktest.WriteFiles(t, h.Root(), fileSet{"src/deep/a.go": "b\n", "README.md": "héllo"})
	index := sdktest.ReadFile(t, h.Root(), ".git/index")
	got := sdktest.Get[snapshotResult](h, "project_snapshot", args{"readme_bytes": 2})
	equal(t, got.RootFiles, []string{"README.md"})
	equal(t, got.Tree.Entries, []string{"README.md", "src/", "src/deep/"})
	equal(t, *got.Readme, readme{Path: "README.md", Content: "h", Truncated: true})
	equal(t, got.Git.Status, "## main\n M src/deep/a.go")
	sdktest.Contains(t, got.Git.DiffStat, "1 file changed")
	equal(t, sdktest.ReadFile(t, h.Root(), ".git/index") == index, true)
}
