package git

import (
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:pass@host/r.git":          "https://***@host/r.git",
		"https://token@host/r@v1":               "https://***@host/r@v1",
		"https://user:p@s/s@host/r":             "https://***@host/r",
		"ssh://git@host:22/r":                   "ssh://git@host:22/r",
		"ssh://git:pass@host/r":                 "ssh://***@host/r",
		"git@host:r.git":                        "git@host:r.git",
		"https://host/r?access_token=t":         "https://host/r?***",
		"cannot read 'http://u:p@h/': ask a@b.": "cannot read 'http://***@h/': ask a@b.",
	} {
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCheckNameAgreesWithGit(t *testing.T) {
	program := sdktest.Need(t, "git")
	pieces := []string{"", "", "a", "é", "b", "/", ".", ".lock", "@", "{", "-", " ", "~", "*", "\\", "\t"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return pieces[random.IntN(len(pieces))] }
	for range 200 {
		name := "x" + pick() + pick() + pick()
		valid := exec.CommandContext(t.Context(), program, "check-ref-format", "refs/heads/"+name).Run() == nil
		if (CheckName(name) == nil) != valid {
			t.Errorf("%q: git finds it valid: %v", name, valid)
		}
	}
}

// FuzzParsers checks that no output of git makes a parser panic, or find more than it was given.
func FuzzParsers(f *testing.F) {
	f.Add("# branch.oid (initial)\x002 R. N... 100644 100644 100644 a b R100 new\x00old\x00? x\x00u UU\x00")
	f.Add("1\t2\t\x00old\x00new\x00-\t-\tbinary\x00")
	f.Add("abc 1 1 1\nauthor A\nauthor-time 1\n\ttext\n")
	f.Fuzz(func(t *testing.T, out string) {
		if n := max(parseStatus(out).Entries, len(parseNumstat(out)), len(parseBlame(out).Lines)); n > len(out) {
			t.Errorf("%d records in %d bytes", n, len(out))
		}
	})
}

// FuzzLogParser checks that the commits do not depend on how the stream is cut.
func FuzzLogParser(f *testing.F) {
	f.Add(strings.Repeat("abc\x00A <a>\x001\x00p q\x00Summary\x00Summary\n\nBody\n\x00\n", 2), uint8(3))
	f.Fuzz(func(t *testing.T, out string, size uint8) {
		parse := func(size int) (commits []Commit) {
			parser := &logParser{yield: func(c Commit) bool { commits = append(commits, c); return true }}
			for chunk := range slices.Chunk([]byte(out), size) {
				_, _ = parser.Write(chunk)
			}
			return commits
		}
		if whole, cut := parse(len(out)+1), parse(int(size)+1); !reflect.DeepEqual(whole, cut) {
			t.Errorf("whole: %v\ncut: %v", whole, cut)
		}
	})
}
