package tools

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/sdktest"
)

// discarded is the part that the results of all discarding tools share.
type discarded struct{ Saved *git.Saved }

func TestWhatGitDoesNotSeeIsSavedExactly(t *testing.T) {
	const precious = "a\r\noutput 1\n"
	for name, hide := range map[string]func(fixture){
		"assume-unchanged": func(f fixture) { f.git("update-index", "--assume-unchanged", "a.txt") },
		"skip-worktree":    func(f fixture) { f.git("update-index", "--skip-worktree", "a.txt") },
		"a clean filter": func(f fixture) {
			f.git("config", "filter.strip.clean", `sed '/^output/d; s/\r//'`)
			f.git("config", "filter.strip.smudge", "sed s/output/smudged/")
			f.write(files{".git/info/attributes": "a.txt filter=strip\n"})
		},
	} {
		for _, c := range []struct {
			tool string
			call args
		}{
			{"git_restore", args{"paths": "."}},
			{"git_restore", args{"paths": []string{"a.txt", "b.txt"}, "source": "other"}},
			{"git_reset", args{"mode": "hard", "target": "HEAD"}},
			{"git_reset", args{"mode": "hard", "target": "other"}},
			{"git_stash_push", nil},
			{"git_switch", args{"branch": "other"}},
		} {
			t.Run(fmt.Sprint(name, " ", c), func(t *testing.T) {
				f := setup(t)
				f.git("branch", "other", f.commit("Other", files{"a.txt": "other\n"}))
				f.git("reset", "-q", "--hard", "HEAD^")
				hide(f)
				f.write(files{"a.txt": precious, "b.txt": "edited\n"})
				if name == "a clean filter" {
					f.git("add", "a.txt")
				}
				reply := f.Call(c.tool, c.call)
				if f.read("a.txt") == precious {
					if strings.Contains(reply.Text, `"restored":["a.txt"`) {
						t.Errorf("nothing was restored, but the result is %s", reply.Text)
					}
					return
				}
				var result discarded
				reply.Decode(&result)
				equal(t, f.git("cat-file", "blob", result.Saved.Ref+":a.txt")+"\n", precious)
				f.OK("git_restore", args{"paths": "a.txt", "source": result.Saved.Ref})
				equal(t, f.read("a.txt"), precious)
			})
		}
	}
}

func TestOnlyWhatIsDiscardedIsSaved(t *testing.T) {
	f := setup(t)
	big := make([]byte, 1<<20)
	_, _ = rand.Read(big)
	for tool, call := range map[string]args{
		"git_restore": {"paths": "a.txt"}, "git_reset": {"mode": "hard", "target": "HEAD"},
	} {
		f.write(files{"a.txt": tool, "big.bin": string(big)})
		saved := get[discarded](f, tool, call).Saved
		equal(t, f.git("diff", "--name-only", "HEAD", saved.Ref), "a.txt")
		equal(t, f.try("cat-file", "-e", f.git("hash-object", "big.bin")) != nil, true)
	}

	f.write(files{"a.txt": string(big)})
	large := get[discarded](f, "git_restore", args{"paths": "a.txt"}).Saved
	f.git("update-ref", "refs/lds/saved/20200101-000000-old", large.SHA)
	f.git("update-ref", "-d", large.Ref)
	out, _, _ := f.Command("saved")
	sdktest.Contains(t, out, "refs/lds/saved/20200101-000000-old", "1.0 MB", "before git_reset")

	_, complaint, exit := f.Command("saved", "prune")
	equal(t, exit != 0 && strings.Contains(complaint, "--older-than"), true)
	out, _, _ = f.Command("saved", "prune", "--older-than", "30d", "--dry-run")
	sdktest.Contains(t, out, "Would delete 1 ref.")
	out, _, _ = f.Command("saved", "prune", "--older-than", "30d")
	sdktest.Contains(t, out, "Deleted 1 ref.")
	out, _, _ = f.Command("saved", "--json")
	var left []sizedRef
	sdktest.Must(t, json.Unmarshal([]byte(out), &left))
	equal(t, len(left), 2)
}

// limitFileSize makes git's writes of over 50 KB fail as on a full disk, until undo is called.
func limitFileSize(t *testing.T) (undo func()) {
	program, err := exec.LookPath("git")
	sdktest.Must(t, err)
	dir, path := t.TempDir(), os.Getenv("PATH")
	sdktest.WriteFiles(t, dir, files{"git": "#!/bin/sh\ntrap '' XFSZ\nulimit -f 100\nexec " + program + ` "$@"`})
	t.Setenv("PATH", dir+string(os.PathListSeparator)+path)
	return func() { t.Setenv("PATH", path) }
}

func TestAFailedCommandLeavesTheCheckoutAsItWas(t *testing.T) { onEachGit(t, testFailedCommands) }

func testFailedCommands(t *testing.T) {
	for tool, call := range map[string]args{
		"git_switch":      {"branch": "big"},
		"git_merge":       {"branch": "big", "into_branch": "main"},
		"git_rebase":      {"onto": "big", "force": true},
		"git_cherry_pick": {"commits": "main..big"},
		"git_reset":       {"mode": "hard", "target": "big", "force": true},
		"git_restore":     {"paths": ".", "source": "big"},
	} {
		for _, fault := range []string{"disk", "filter"} {
			t.Run(tool+" "+fault, func(t *testing.T) {
				f := setup(t)
				f.commit("Data", files{".gitattributes": "*.dat filter=broken\n", "m.dat": "old", "dir": "a file"})
				f.git("switch", "-qc", "big")
				f.remove("dir")
				f.commit("Small", files{"a.txt": "small", "dir/x.txt": "x"})
				f.commit("Big", files{"m.dat": strings.Repeat("m", 300_000), "new/z.txt": strings.Repeat("z", 300_000)})
				f.git("switch", "-q", "main")
				f.commit("Mine", files{"c.txt": "c"})
				f.write(files{"draft.txt": "draft"})
				before := f.git("status", "--porcelain=v2", "--branch", "-uall")
				if fault == "disk" {
					defer limitFileSize(t)()
				} else {
					f.breakFilter()
				}
				sdktest.Contains(t, f.Fail(tool, call, git.CodeFailed).Text, "The checkout is as it was")
				equal(t, f.git("status", "--porcelain=v2", "--branch", "-uall"), before)
				equal(t, get[statusResult](f, "git_status", nil).Operation, "")
			})
		}
	}
}

func TestWhatCannotBePutBackAtOnceIsBeforeTheNextWrite(t *testing.T) {
	f := setup(t)
	noise := make([]byte, 300_000) // too large to save, even when it is cut short
	_, _ = rand.Read(noise)
	f.git("branch", "big", f.commit("Big", files{"a.txt": string(noise), "b.txt": string(noise[1:]), "c.txt": "c"}))
	f.git("reset", "-q", "--hard", "HEAD^")
	freeDisk := limitFileSize(t)
	sdktest.Contains(t, f.Fail("git_switch", args{"branch": "big"}, git.CodeFailed).Text, "the next write")
	sdktest.Contains(t, f.Fail("git_commit", args{"message": "m"}, git.CodeFailed).Text, "cannot be undone yet")

	freeDisk()
	sdktest.Eventually(t, "the call's time to be over", func() bool {
		f.write(files{"b.txt": "a person's later edit"})
		edited, _ := os.Stat(filepath.Join(f.dir, "b.txt"))
		written, _ := os.Stat(filepath.Join(f.dir, ".git/HEAD"))
		return edited.ModTime().Sub(written.ModTime()).Seconds() > 1
	})
	f.write(files{"note.txt": "note"})
	f.OK("git_commit", args{"message": "Note", "paths": "note.txt"})
	equal(t, f.git("status", "-sb"), "## main\n M b.txt")
	equal(t, []string{f.subjects(), f.read("b.txt")}, []string{"Note\nFirst", "a person's later edit"})
}

func TestAStepThatFailsAfterAConflictCanOnlyBeAborted(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Clash", files{"a.txt": "mine\n"})
	w.commit("Data", files{"c.txt": "c", "m.dat": "m"})
	f.commit("Theirs", files{"a.txt": "theirs\n", ".gitattributes": "*.dat filter=broken\n"})
	f.Fail("git_cherry_pick", args{"commits": "main..w", "on_conflict": "keep"}, "merge_conflict")
	f.write(files{"a.txt": "both\n"})
	f.breakFilter()
	sdktest.Contains(t, f.Fail("git_continue", nil, git.CodeFailed).Text, "git_abort")
	f.Fail("git_continue", nil, "operation_in_progress")
	equal(t, f.git("show", get[discarded](f, "git_abort", nil).Saved.Ref+":a.txt"), "both")
	f.wantStatus()
	equal(t, f.subjects(), "Theirs\nFirst")
}
