package edit

import (
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
)

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		edit    Edit
		want    string
	}{
		"LF sent to CRLF":       {"a\r\nb\r\nc\r\n", Edit{Old: "a\nb", New: "x\ny\nz"}, "x\r\ny\r\nz\r\nc\r\n"},
		"one line becomes two":  {"a\r\nb\r\n", Edit{Old: "b", New: "b\nc"}, "a\r\nb\r\nc\r\n"},
		"last line, no ending":  {"a\r\nb", Edit{Old: "b", New: "b\nc"}, "a\r\nb\r\nc"},
		"starts at an ending":   {"a\r\nb\r\n", Edit{Old: "\nb", New: ""}, "a\r\n"},
		"mixed endings":         {"x\r\nx\nx\r\n", Edit{Old: "x", New: "1\n2", All: true}, "1\r\n2\r\n1\n2\n1\r\n2\r\n"},
		"CRLF sent to LF":       {"a\nb\n", Edit{Old: "a\r\nb", New: "x\r\ny"}, "x\ny\n"},
		"endings on purpose":    {"a\r\nb\r\n", Edit{Old: "\r\n", New: "\n", All: true}, "a\nb\n"},
		"Latin-1 and a BOM":     {"\xef\xbb\xbfcaf\xe9 a\n", Edit{Old: " a", New: " $1"}, "\xef\xbb\xbfcaf\xe9 $1\n"},
		"all, without overlaps": {"aaa", Edit{Old: "aa", New: "b", All: true}, "ba"},
	} {
		if got, _, err := c.edit.Apply(c.content, 100); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const source = "package p\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n\n" +
		"func sub(a, b int) int {\n\treturn a - b\n}\n"
	for _, c := range []struct {
		content    string
		edit       Edit
		code, want string
	}{
		{source, Edit{Old: "return a"}, CodeAmbiguous, "2 times, at lines 4, 8"},
		{"a\r\nb\r\na\nb\n", Edit{Old: "a\nb"}, CodeAmbiguous, "lines 1, 3"},
		{"\n\n\n", Edit{Old: "\n\n"}, CodeAmbiguous, "lines 1, 2"},
		{strings.Repeat("a\n", 50), Edit{Old: "a"}, CodeAmbiguous, "more than 20"},
		{source, Edit{Old: "func sub(a, b int) int {\n    return a - b\n}"}, CodeNoMatch,
			"7: func sub(a, b int) int {\n8: \treturn a - b"},
		{source, Edit{Old: "func ad(a, b int)"}, CodeNoMatch, "3: func add"},
		{"", Edit{Old: "a"}, CodeNoMatch, "empty"},
		{source, Edit{}, sdk.CodeInvalidArgument, "empty"},
		{source, Edit{Old: "a", New: source, All: true}, sdk.CodeTooLarge, "200 bytes"},
	} {
		_, _, err := c.edit.Apply(c.content, 200)
		if err == nil || sdk.AsError(err).Code != c.code || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v; want %s with %q", c.edit, err, c.code, c.want)
		}
	}
}

// An edit of a CRLF file gives the CRLF form of the same edit of its LF form.
func FuzzApply(f *testing.F) {
	f.Add("a\nb\na\n", "a\n", "\nx")
	f.Add("one\ntwo", "two", "2\n3")
	f.Add("a\r\r\nb", "\r", "")
	f.Fuzz(func(t *testing.T, content, old, added string) {
		e := Edit{Old: old, New: added, All: true}
		plain, _, err := e.Apply(content, 1<<20)
		if err != nil || strings.Contains(content+old+added, "\r") || !strings.Contains(content, "\n") {
			return
		}
		crlf, _, _ := e.Apply(ToCRLF(content), 4<<20)
		if want := strings.ReplaceAll(content, old, added); plain != want || crlf != ToCRLF(want) {
			t.Errorf("got %q and %q; want %q", plain, crlf, want)
		}
		if (Diff(content, plain, 10) == "") != (content == plain) {
			t.Errorf("the diff of %q and %q is wrong", content, plain)
		}
	})
}

func TestTheNearestLinesOfAPassageThatEndsInMidLine(t *testing.T) {
	const content = "\tnext.pre = 0\n} else {\n\tnext.pre = 0\n\tif minor == limit {\n"
	_, _, err := Edit{Old: "next.pre = 0\n    if minor"}.Apply(content, 1000)
	if err == nil || !strings.HasSuffix(err.Error(), "\n3: \tnext.pre = 0\n4: \tif minor == limit {") {
		t.Errorf("got %v", err)
	}
}
