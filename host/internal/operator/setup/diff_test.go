package setup

import "testing"

// The expected hunks are those of diff -U0.
func TestDiffNumbersItsHunks(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", "a\nb\n", "@@ -0,0 +1,2 @@\n+a\n+b\n"},
		{"a\nb\n", "a\nb\nc\n", "@@ -2,0 +3 @@\n+c\n"},
		{"a\nb\nc\n", "a\nc\n", "@@ -2 +1,0 @@\n-b\n"},
		{"a\nb\nc\n", "x\ny\na\nb\nz\n", "@@ -0,0 +1,2 @@\n+x\n+y\n@@ -3 +5 @@\n-c\n+z\n"},
		{"a", "a\nb\n", "@@ -1 +1,2 @@\n-a\n\\ No newline at end of file\n+a\n+b\n"},
	} {
		if got := (FileChange{Path: "f", Before: c.before, After: c.after}).Diff(); got != "--- f\n+++ f\n"+c.want {
			t.Errorf("from %q to %q:\n%s", c.before, c.after, got)
		}
	}
}
