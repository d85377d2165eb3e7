package patch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestSplitReadsWhatGitWrites(t *testing.T) {
	sdktest.ScratchHome(t)
	dir := t.TempDir()
	sdktest.InitRepo(t, dir, map[string]string{"a b/c": "-- x\n", "gone": "bye\n", "old": "same\n"})
	sdktest.WriteFiles(t, dir, map[string]string{"a b/c": "++ y\ndiff --git a/z b/z\n", "é\".bin": "\x00"})
	sdktest.Git(t, dir, "mv", "old", "new ü")
	if err := os.Remove(filepath.Join(dir, "gone")); err != nil {
		t.Fatal(err)
	}
	sdktest.Git(t, dir, "add", "-A")
	got := Split(sdktest.Git(t, dir, "diff", "--cached"))
	for i := range got {
		got[i].Text = ""
	}
	want := []File{
		{Path: "a b/c", Status: "modified", Additions: 2, Deletions: 1},
		{Path: "gone", Status: "deleted", Deletions: 1},
		{Path: "new ü", PreviousPath: "old", Status: "renamed"},
		{Path: "é\".bin", Status: "added", Binary: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzSplitLosesNothing(f *testing.F) {
	f.Add("a/x b/x\n@@ -1 +1 @@\n-a\n+b\ndiff --git \nrename to \"")
	f.Fuzz(func(t *testing.T, rest string) {
		var joined strings.Builder
		for _, file := range Split("diff --git " + rest) {
			joined.WriteString(file.Text)
		}
		if joined.String() != "diff --git "+rest {
			t.Errorf("the parts make %q", joined.String())
		}
	})
}
