package gitindex

import (
	"errors"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// indexBy returns a repository, and the index that git has written there after a script.
func indexBy(t testing.TB, script string) (dir, index string) {
	dir = sdktest.TempDir(t)
	sh(
		t,
		dir,
		`git init -q; mkdir -p a/b; for f in a/b/c a/b/cd a/z "a b" ü; do echo "$f" > "$f"; done; git add .; `+script,
	)
	return dir, sdktest.ReadFile(t, dir, ".git/index")
}

func sh(t testing.TB, dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "HOME="+dir, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

const flagged = `touch new; git add -N new; git update-index --skip-worktree a/z; git update-index --assume-unchanged ü
printf '100644 %s 2\tboth\n100755 %s 3\tboth\n' $(git rev-parse :ü :a/z) | git update-index --index-info; `

func TestGitReadsWhatIsWrittenBack(t *testing.T) {
	for _, script := range []string{"git write-tree", flagged, flagged + "git update-index --index-version 4"} {
		dir, index := indexBy(t, script)
		const list = "git ls-files --stage -v --debug"
		want := sh(t, dir, list)
		entries, err := Parse(index, 20)
		sdktest.Must(t, err)
		sdktest.WriteFiles(t, dir, map[string]string{".git/index": Encode(entries, 20)})
		sdktest.Equal(t, sh(t, dir, "git fsck --no-dangling >/dev/null 2>&1; "+list), want)
	}
}

func TestASplitIndexIsNotTakenForAWholeOne(t *testing.T) {
	_, index := indexBy(t, "git update-index --split-index")
	_, err := Parse(index, 20)
	sdktest.Equal(t, errors.Is(err, ErrPartial), true)
}

func TestUnsafePaths(t *testing.T) {
	const unsafe = ".git/x a/.GIT/x a/.git ../x a//b /x a/ ./x GIT~1/x .git./x .g\u200cit/x a\\.git\\x .git::$I/x"
	for path := range strings.FieldsSeq(unsafe) {
		if (Entry{Path: path, Content: Content{Mode: File}}).IsSafe() {
			t.Errorf("%q passes", path)
		}
	}
	sdktest.Equal(t, Entry{Path: ".gitmodules", Content: Content{Mode: Link}}.IsSafe(), false)
	sdktest.Equal(t, Entry{Path: ".github/a:b", Content: Content{Mode: File}}.IsSafe(), true)
}

func FuzzParse(f *testing.F) {
	for _, script := range []string{flagged, flagged + "git update-index --index-version 4"} {
		_, index := indexBy(f, script)
		f.Add(index)
	}
	f.Fuzz(func(t *testing.T, index string) {
		entries, err := Parse(index, 20)
		if err != nil {
			return
		}
		if again, err := Parse(Encode(entries, 20), 20); err != nil || !reflect.DeepEqual(again, entries) {
			t.Errorf("it does not survive being written: %v", err)
		}
	})
}
