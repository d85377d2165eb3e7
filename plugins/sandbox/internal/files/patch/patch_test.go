package patch

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lds/lds/plugins/sandbox/internal/files/edit"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// apply applies a patch of one file to content.
func apply(t *testing.T, patch, content string) (string, error) {
	files, err := Parse(patch, "f")
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("the patch has %d files", len(files))
	}
	return files[0].Apply(t.Context(), content)
}

func envelope(hunks string) string {
	return "*** Begin Patch\n*** Update File: f\n" + hunks + "*** End Patch\n"
}

func TestHunksArePlacedByTheirLines(t *testing.T) {
	const twice = "def a():\n  x\n  y\ndef b():\n  x\n  y\n"
	for name, c := range map[string]struct{ before, patch, want string }{
		"wrong numbers":         {"1\n2\n3\n", "--- a/f\n+++ b/f\n@@ -90,7 +90,1 @@\n 2\n-3\n+c\n+d\n", "1\n2\nc\nd\n"},
		"no numbers":            {"1\n2\n", "@@ ... @@\n-1\n+a\n@@\n-2\n+b", "a\nb\n"},
		"out of order":          {"1\n2\n3\n", "@@\n-3\n+c\n@@\n-1\n+a\n", "a\n2\nc\n"},
		"shared context":        {"1\n2\n3\n", "@@\n-1\n+a\n 2\n@@\n 2\n-3\n+c\n", "a\n2\nc\n"},
		"settled by the order":  {"x\n1\nx\n", "@@\n-1\n+a\n@@\n-x\n+y\n", "x\na\ny\n"},
		"one for each place":    {"x\n1\nx\n", "@@\n-x\n+a\n@@\n-x\n+b\n", "a\n1\nb\n"},
		"a trimmed empty line":  {"1\n\n2\n", "@@\n 1\n\n-2\n+b\n\n\n", "1\n\nb\n"},
		"a last line of spaces": {"1\n", "@@ -1 +1 @@\n-1\n+a\n   \n", "a\n"},
		"spaces at an end":      {"1  \n2\t\n", "@@\n 1\n-2\n+b\n", "1  \nb\n"},
		"words around it":       {"1\n", "Here:\n```diff\n--- a/f\n+++ b/f\n@@\n-1\n+a\n```\nDone.\n", "a\n"},
		"a mail":                {"1\n", "From x\n---\n f | 2\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-1\n+a\n-- \n2.39\n", "a\n"},
		"a CRLF file":           {"1\r\n2\r\n", "@@\n 1\n+a\n 2\n+b\n", "1\r\na\r\n2\r\nb\r\n"},
		"a CRLF patch":          {"1\n", "--- a/f\r\n+++ b/f\r\n@@\r\n-1\r\n+a\r\n", "a\n"},
		"a byte order mark":     {"\uFEFF1\n2\n", "@@\n+0\n 1\n", "\uFEFF0\n1\n2\n"},
		"no last ending":        {"1\n2", "@@\n 2\n+3\n", "1\n2\n3"},
		"a last ending added":   {"x\nx", "@@\n-x\n\\ No newline at end of file\n+x\n", "x\nx\n"},
		"an anchor":             {twice, envelope("@@ def b():\n-  x\n+  z\n"), "def a():\n  x\n  y\ndef b():\n  z\n  y\n"},
		"the first anchor":      {twice, envelope("@@ def a\n-  x\n+  z\n"), "def a():\n  z\n  y\ndef b():\n  x\n  y\n"},
		"two anchors":           {"A\nf\n1\nB\nf\n1\n", envelope("@@ B\n@@ f\n-1\n+2\n"), "A\nf\n1\nB\nf\n2\n"},
		"after an anchor":       {"1\n2\n", envelope("@@ 1\n+a\n"), "1\na\n2\n"},
		"the end of the file":   {"x\nx\n", envelope("-x\n+y\n*** End of File\n"), "x\ny\n"},
		"only added lines":      {"1\n", envelope("@@\n+2\n"), "1\n2\n"},
		"in a here-document":    {"1\n", "apply_patch <<'EOF'\n" + envelope("-1\n+2\n") + "EOF\n", "2\n"},
	} {
		if got, err := apply(t, c.patch, c.before); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestWhatIsInDoubtIsRefused(t *testing.T) {
	const content, bad = "one\nx\ntwo\nx\n", sdk.CodeInvalidArgument
	for _, c := range []struct{ patch, code, says string }{
		{"@@ -2 +2 @@\n-x\n+y\n", edit.CodeAmbiguous, "at lines 2, 4; add lines of context that tell them apart:\n1: one"},
		{envelope("-x\n+y\n"), edit.CodeAmbiguous, "fits in 2 places"},
		{"@@ -2,0 +3 @@\n+y\n", edit.CodeAmbiguous, "no lines of context"},
		{"@@\n-one\n+1\n@@\n twa\n-x\n", edit.CodeNoMatch, "hunk 2 of 2: its lines were not found"},
		{"@@\n twa\n-x\n", edit.CodeNoMatch, "\n3: two\n4: x"},
		{envelope("@@ three\n-x\n"), edit.CodeNoMatch, "after its @@"},
		{envelope("@@ two\n-one\n"), edit.CodeNoMatch, "not after"},
		{"@@\n-one\n+1\n@@\n-one\n+2\n", bad, "the same lines"},
		{"@@\n-one\nx\n-two\n", bad, `line 3 of the patch ("x")`},
		{envelope("-one\nx\n-two\n"), bad, "must start with a space"},
		{"*** Begin Patch\n*** Update File: f\n-one\n", bad, "cut short"},
		{"*** Begin Patch\n*** Add File: f\n+a\n b\n*** End Patch", bad, "must start with +"},
		{"--- a/f\n+++ b/f\n", bad, "must follow"},
		{"replace one with 1", bad, "changes no file"},
		{"diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n", bad, "binary"},
		{"diff --git a/f b/f\nnew file mode 120000\n", bad, "a link"},
	} {
		got, err := apply(t, c.patch, content)
		if err == nil || sdk.AsError(err).Code != c.code || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q: got %q, %v; want %s and %q", c.patch, got, err, c.code, c.says)
		}
	}
}

func TestNamesInAPlainDiff(t *testing.T) {
	for header, want := range map[string]File{
		"--- f.orig\t2026-01-01\n+++ f\t2026-01-02": {Path: "f"},
		"--- a/f\n+++ a/f":                          {Path: "a/f"},
		"--- /dev/null\n+++ b/a b":                  {Action: Add, Path: "a b"},
		"--- a/f\n+++ /dev/null":                    {Action: Delete, Path: "f"},
		"--- a/f\n+++ b/g":                          {Action: Rename, Path: "f", To: "g"},
		"diff --git b/f b/f\n--- b/f\n+++ b/f":      {Path: "b/f"},
		"diff --git i/f w/f\n--- i/f\n+++ w/f":      {Path: "f"},
	} {
		files, err := Parse(header+"\n@@ -1,3 +1,3 @@\n-1\n+2\n--- a/next\n+++ b/next\n@@\n-1\n", "")
		sdktest.Must(t, err)
		sdktest.Equal(t, len(files), 2)
		sdktest.Equal(t, fmt.Sprint(files[0].Action, files[0].Path, files[0].To), fmt.Sprint(want.Action, want.Path, want.To))
	}
}

func TestGitsOwnDiffsApplyExactly(t *testing.T) {
	dir, random := sdktest.TempDir(t), rand.New(rand.NewPCG(1, 2))
	lines := []string{"a\n", "a\n", "b\n", "\n", "a\r\n", "-- x\n", "++ y\n", "- \n", "@@\n", "\\ z\n", "\uFEFFa\n", " \n"}
	sides := map[string]string{}
	for i := range 400 {
		for _, side := range []string{"old", "new"} {
			var text strings.Builder
			for range random.IntN(14) {
				text.WriteString(lines[random.IntN(3+i%(len(lines)-2))])
			}
			sides[fmt.Sprint(side, "/", i)] = text.String() + []string{"", "", "a"}[random.IntN(3)]
		}
	}
	sdktest.WriteFiles(t, dir, sides)
	for _, context := range []string{"-U0", "-U1", "-U3"} {
		git := exec.Command(sdktest.Need(t, "git"), "diff", "--no-index", "--no-prefix", "--no-renames", context, "old",
			"new")
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		diff, _ := git.Output() // it exits with 1 when there are differences
		files, err := Parse(string(diff), "")
		sdktest.Must(t, err)
		sdktest.Equal(t, len(files) > 390, true)
		for _, file := range files {
			before, want := sides["old/"+file.Path], sides["new/"+file.Path]
			if got, err := file.Apply(t.Context(), before); err != nil || got != want {
				t.Fatalf("%s, from %q:\ngot  %q, %v\nwant %q", context, before, got, err, want)
			}
		}
	}
}

// checkRoundTrip requires that a diff of before and after, in the form that
// reshape gives it, makes after or is refused as ambiguous.
func checkRoundTrip(t *testing.T, before, after string, reshape func(diff string) string) {
	before, after = "first\n"+before+"\n", "first\n"+after+"\n"
	if before == after || strings.ContainsAny(before+after, "\r\uFEFF") || strings.Contains(after, "++ ") {
		return
	}
	diff, err := udiff.ToUnified("a/f", "b/f", before, udiff.Lines(before, after), 3)
	sdktest.Must(t, err)
	got, err := apply(t, reshape(diff), before)
	if (err != nil || got != after) && (err == nil || sdk.AsError(err).Code != edit.CodeAmbiguous) {
		t.Fatalf("%s\non %q:\ngot  %q, %v\nwant %q", reshape(diff), before, got, err, after)
	}
}

// checkAnyText requires that any text is refused with a code, or invents no line.
func checkAnyText(t *testing.T, patch, content string) {
	files, err := Parse(patch, "f")
	for _, file := range files {
		var got string
		if got, err = file.Apply(t.Context(), content); err != nil {
			break
		}
		for line := range strings.Lines(strings.ReplaceAll(got, "\uFEFF", "\n")) {
			line = withoutEndSpaces(line)
			if !strings.Contains(content, line) && !strings.Contains(patch, line) {
				t.Fatalf("%q on %q gave %q", patch, content, got)
			}
		}
	}
	codes := []string{sdk.CodeInvalidArgument, edit.CodeNoMatch, edit.CodeAmbiguous}
	if err != nil && !slices.Contains(codes, sdk.AsError(err).Code) {
		t.Fatalf("%q on %q: %v", patch, content, err)
	}
}

func FuzzUnified(f *testing.F) {
	f.Add("a\nb\nc", "a\nx\nc")
	f.Add("a\nb", "diff --git a/f b/f\nindex 1234567..89abcde 100644\n--- a/f\n+++ b/f\n@@ -1,2 +1 @@\n a\n-b\n\\ No\n")
	f.Fuzz(func(t *testing.T, content, other string) {
		checkRoundTrip(t, content, other, func(diff string) string { return diff })
		checkAnyText(t, other, content)
	})
}

func FuzzEnvelope(f *testing.F) {
	f.Add("a\nb\nc", "a\nx\nc")
	f.Add("a\nb\n", "*** Move to: g\n@@ a\n-b\n+c\n*** End of File\n*** Add File: h\n+1\n*** Delete File: i\n")
	f.Fuzz(func(t *testing.T, content, other string) {
		checkRoundTrip(t, content, other, func(diff string) string { return envelope(diff[strings.Index(diff, "@@"):]) })
		checkAnyText(t, envelope(other), content)
	})
}
