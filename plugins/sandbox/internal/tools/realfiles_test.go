package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

func replacing(path, old, added string) args {
	return args{"path": path, "old_text": old, "new_text": added}
}

func TestShiftJISIsNotMixedWithUTF8(t *testing.T) {
	const before = "// \x95\x5c\nint n;\n" // the second byte of the character is a backslash
	h := newHost(t, fileSet{"f": before})
	for tool, call := range map[string]args{
		"edit_file":        replacing("f", "n;", "n; // 件数"),
		"sandbox_append":   {"path": "f", "content": "// 件数"},
		"apply_patch":      {"patch": "*** Update File: f\n int n;\n+// 件数"},
		"replace_in_files": {"query": `\`, "replacement": "/"},
	} {
		sdktest.Contains(t, h.Fail(tool, call, text.CodeEncoding).Text, "encoding")
		equal(t, sdktest.ReadFile(t, h.Root(), "f"), before)
	}
	h.OK("edit_file", replacing("f", "int", "long"))
	call := replacing("f", "n;", "n; // 件数")
	call["encoding"] = "Shift_JIS"
	h.OK("edit_file", call)
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "// \x95\x5c\nlong n; // \x8c\x8f\x90\x94\n")
}

func TestWindows1252IsNeverDamaged(t *testing.T) {
	const before = "'R\xe9gl\xe9'\n"
	h := newHost(t, fileSet{"f": before})
	read := h.OK("read_file", args{"path": "f"})
	sdktest.Contains(t, read.Note, "not UTF-8", "encoding")
	h.Fail("write_file", args{"path": "f", "content": read.Text}, text.CodeEncoding)
	sdktest.Contains(t, h.Fail("edit_file", replacing("f", "'Réglé'", "x"), edit.CodeNoMatch).Text, "not UTF-8",
		"encoding")
	h.Fail("write_file", args{"path": "f", "content": "件", "encoding": "latin1"}, text.CodeEncoding)
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), before)
	equal(t, h.OK("read_file", args{"path": "f", "encoding": "windows-1252"}).Text, "'Réglé'\n")
	h.OK("write_file", args{"path": "f", "content": "Payé", "encoding": "cp1252"})
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "Pay\xe9")
}

func TestUTF16IsReadSearchedAndEdited(t *testing.T) {
	h := newHost(t, fileSet{"le": "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "be": "\xfe\xff\x00a\x00\n\x00\xe9"})
	equal(t, found(h, args{"query": "É"}), []string{"be:2", "le:2"})
	equal(t, h.OK("read_file", args{"path": "le"}).Text, "a\r\né")
	equal(t, h.OK("sandbox_tail", args{"path": "be", "lines": 1}).Text, "é")
	h.OK("edit_file", replacing("le", "a", "b\nc"))
	h.OK("apply_patch", args{"patch": "*** Update File: be\n-a\n+b"})
	equal(t, sdktest.ReadFile(t, h.Root(), "le"), "\xff\xfeb\x00\r\x00\n\x00c\x00\r\x00\n\x00\xe9\x00")
	equal(t, sdktest.ReadFile(t, h.Root(), "be"), "\xfe\xff\x00b\x00\n\x00\xe9")
}

func TestNamesThatLookAlike(t *testing.T) {
	const decomposed = "re\u0301sume\u0301.md"
	h := newHost(t, fileSet{decomposed: "old", "Shot at 9\u202fAM.png": ""})
	h.OK("write_file", args{"path": "résumé.md", "content": "new"})
	equal(t, len(allFiles(t, h)), 3)
	equal(t, sdktest.ReadFile(t, h.Root(), decomposed), "new")
	for _, tool := range []string{"read_file", "read_image", "edit_file", "delete_file", "search_files"} {
		failure := h.Fail(tool, withPath("Shot at 9 AM.png")[tool], sdk.CodeNotFound)
		sdktest.Contains(t, failure.Text, `Shot at 9\u202fAM.png`)
	}
}

func TestWriteFileLosesNothing(t *testing.T) {
	h := newHost(t, fileSet{"f": text.BOM + "a\r\n"})
	write := args{"path": "f", "content": "b\nc\n"}
	h.OK("read_file", args{"path": "f"})
	h.Another().OK("edit_file", replacing("f", "a", "theirs"))
	sdktest.Contains(t, h.Fail("write_file", write, change.CodeConflict).Text, "-theirs")
	h.OK("read_file", args{"path": "f"})
	h.OK("replace_in_files", args{"query": "theirs", "replacement": "ours"})
	h.OK("write_file", write)
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), text.BOM+"b\r\nc\r\n")
}

func TestALongLineIsReadAndEdited(t *testing.T) {
	line := strings.Repeat(`"€",`, 250_000) + `"v1"`
	h := newHost(t, fileSet{"f": line})
	next, got := regexp.MustCompile(`… \[truncated.* start_byte=(\d+).*`), ""
	for offset := "0"; ; {
		part := h.OK("read_file", args{"path": "f", "start_line": 1, "start_byte": offset}).Text
		got += next.ReplaceAllString(strings.TrimPrefix(part, "1: "), "")
		if !next.MatchString(part) {
			break
		}
		offset = next.FindStringSubmatch(part)[1]
	}
	equal(t, got == line, true)
	for size := range int64(3) {
		h.Wire.MaxOutput = 1000 + size
		equal(t, strings.Contains(h.OK("sandbox_tail", args{"path": "f"}).Text, "\uFFFD"), false)
	}
	h.Wire.MaxOutput = 100_000
	sdktest.Contains(t, sdktest.Get[editResult](h, "edit_file", replacing("f", "v1", "v2")).Diff, `"v1"`, `"v2"`)
	h.SetConfig("[sandbox]\nmax_file = 1000000")
	h.Fail("edit_file", replacing("f", "v2", "v3"), sdk.CodeTooLarge)
}

func TestReadImageScalesDown(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 1100, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	h := newHost(t, nil)
	for want, pixels := range map[string]image.Image{
		"8000 10": image.NewGray(image.Rect(0, 0, 16_000, 20)), "1100 1100": noise,
	} {
		var file bytes.Buffer
		sdktest.Must(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, pixels))
		sdktest.Must(t, os.WriteFile(h.Root()+"/a.png", file.Bytes(), 0o600))
		blocks := h.OK("read_image", args{"path": "a.png"}).Content.GetBlocksJson()
		var block struct{ Data []byte }
		sdktest.Must(t, json.Unmarshal(blocks[0], &block))
		size, _, err := image.DecodeConfig(bytes.NewReader(block.Data))
		sdktest.Must(t, err)
		equal(t, fmt.Sprint(size.Width, size.Height), want)
		equal(t, len(blocks[0]) < 5_000_000, true)
		sdktest.Contains(t, string(blocks[1]), "It is shown at")
	}
}

func TestFoldersOutsideTheRootCanOnlyBeRead(t *testing.T) {
	h := newHost(t, fileSet{"plain": "a"})
	modules := sdktest.TempDir(t)
	sdktest.WriteFiles(t, modules, fileSet{"lib@v1/a.go": "package a", "lib@v1/.env": "package secret"})
	t.Setenv("GOMODCACHE", modules)
	source := modules + "/lib@v1/a.go"
	h.SetProfile(sdk.ProfileCode)
	h.SetMode(sdk.Yolo)
	sdktest.Contains(t, h.OK("list_files", args{"path": "/"}).Text, modules+"/\n")
	equal(t, h.OK("read_file", args{"path": source}).Text, "package a")
	equal(t, h.OK("search_files", args{"query": "package", "path": modules}).Text, source+"\n1:package a\n")
	equal(t, h.OK("find_files", args{"pattern": "lib*/*", "path": modules}).Text, source+"\n")
	for way, call := range withPath(source) {
		tool := strings.Fields(way)[0]
		if strings.Contains("write_file edit_file apply_patch replace_in_files delete_file move_file", tool) {
			h.Fail(tool, call, requests.CodeNeeded)
		}
	}
	h.SetMode(sdk.Strict)
	h.Wire.Settings.AllowedCommands = []string{"true"}
	h.Fail("run_command", args{"command": "true", "cwd": modules}, sdk.CodePathNotAllowed)
}

func TestAConversionToUTF8DoesNotWriteWhatWasMisread(t *testing.T) {
	h := newHost(t, fileSet{"f": "R\xe9gl\xe9\n"})
	h.Fail("write_file", args{"path": "f", "content": "R\uFFFDgl\uFFFD\n", "encoding": "utf-8"}, text.CodeEncoding)
	h.OK("write_file", args{"path": "f", "content": "Réglé\n", "encoding": "utf-8"})
	equal(t, sdktest.ReadFile(t, h.Root(), "f"), "Réglé\n")
}

func TestADiffLeavesOutAByteOrderMarkThatStays(t *testing.T) {
	h := newHost(t, fileSet{"f": text.BOM + "a\n"})
	equal(t, sdktest.Get[editResult](h, "edit_file", replacing("f", "a", "b")).Diff, "@@ -1 +1 @@\n-a\n+b\n")
}
