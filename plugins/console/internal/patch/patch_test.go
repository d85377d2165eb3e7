package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func describe(t *testing.T, name, text string) string {
	hunks, err := Parse(name, text)
	sdktest.Must(t, err)
	var all strings.Builder
	for _, hunk := range hunks {
		for _, row := range hunk.Rows {
			fmt.Fprintln(&all, row.Kind, row.Old, row.New, row.Spans, row.EndsInCR)
		}
	}
	return all.String()
}

func TestRowsHaveTheirNumbersAndTheirWholeText(t *testing.T) {
	for patch, want := range map[string]string{
		"diff --git a/x b/y\nrename from x\nrename to y\n": "",
		"@@ -7,2 +9,2 @@\n a\n-b\r\n+b\n": "kept 7 9 [{ a}] false\n" +
			"removed 8 0 [{ b}] true\nadded 0 10 [{ b}] false\n",
		"@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\u202e\n": "removed 1 0 [{ a}] false\n" +
			"added 0 1 [{ a\\u202e}] false\n",
		// These lines are the file's, though they look like the header of another's patch.
		"@@ -1,2 +1,2 @@\n--- a/x\n+++ b/x\n z\n": "removed 1 0 [{ -- a/x}] false\n" +
			"added 0 1 [{ ++ b/x}] false\nkept 2 2 [{ z}] false\n",
		// A file has become a link.
		"diff --git a/x b/x\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n" +
			"diff --git a/x b/x\n--- /dev/null\n+++ b/x\n" +
			"@@ -0,0 +1 @@\n+b\n": "removed 1 0 [{ a}] false\nadded 0 1 [{ b}] false\n",
		// This one was cut short.
		"@@ -0,0 +1,900 @@\n+a\n": "added 0 1 [{ a}] false\n",
	} {
		sdktest.Equal(t, describe(t, "notes", patch), want)
		sdktest.Equal(t, CountRows(patch), strings.Count(want, "\n"))
	}
}

func TestACommentIsColouredAcrossLines(t *testing.T) {
	sdktest.Contains(
		t,
		describe(t, "a/b.go", "@@ -0,0 +1,3 @@\n+/*\n+if x\n+*/ return\n"),
		"[{comment if x}]",
		"{keyword return}",
	)
}
