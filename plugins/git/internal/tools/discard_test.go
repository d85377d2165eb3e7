package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/sdktest"
)

// dirty gives a checkout work of every kind.
func (f fixture) dirty() {
	f.write(files{"a.txt": "staged"})
	f.git("add", "a.txt")
	f.write(files{"a.txt": "unstaged", "dir/new é": "untracked", ".env": "dotfile"})
	f.remove("b.txt")
}

// wantSaved checks that saved has both versions of the a.txt that dirty made, and just the given files.
func (f fixture) wantSaved(saved *git.Saved, paths ...string) {
	f.t.Helper()
	if saved == nil || !strings.HasPrefix(saved.Ref, "refs/lds/") {
		f.t.Fatalf("saved is %v", saved)
	}
	f.git("gc", "-q", "--prune=now")
	ref := saved.Ref
	equal(f.t, f.git("rev-parse", ref), saved.SHA)
	equal(f.t, f.git("ls-tree", "-r", "-z", "--name-only", ref), strings.Join(paths, "\x00")+"\x00")
	equal(f.t, f.git("show", ref+":a.txt", ref+"^2:a.txt"), "unstagedstaged")
}

func TestForcedRemovalSaves(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.dirty()
	// Saving needs no identity and no key.
	sdktest.WriteFiles(t, os.Getenv("HOME"),
		files{".gitconfig": "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n"})
	sdktest.Contains(t, f.Fail("git_worktree_remove", args{"name": "w"}, "uncommitted_changes").Text, "force", "dir/new é")
	saved := get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": "w", "force": true}).Saved
	equal(t, exists(w.dir), false)
	f.wantSaved(saved, ".env", "a.txt", "dir/new é")

	f.OK("git_restore", args{"paths": ".", "source": saved.Ref})
	f.wantStatus(" M a.txt", " D b.txt", "?? .env", `?? "dir/new é"`)
}

func TestHardResetSaves(t *testing.T) {
	f := setup(t)
	first := f.git("rev-parse", "HEAD")
	second := f.commit("Second", nil)
	f.dirty()
	result := get[resetResult](f, "git_reset", args{"mode": "hard", "target": "HEAD~", "force": true})
	equal(t, result,
		resetResult{Mode: "hard", Target: "HEAD~", PreviousHead: &second, CurrentHead: first, Saved: result.Saved})
	f.wantSaved(result.Saved, "a.txt")
	equal(t, f.read("a.txt"), "a\n")

	f.write(files{"a.txt": "stashed"})
	f.git("stash", "-q")
	f.write(files{"a.txt": "again"})
	sdktest.Contains(t, f.Fail("git_reset", args{"mode": "hard", "target": "HEAD"}, "uncommitted_changes").Text,
		"reset --hard refused")
	f.OK("git_reset", args{"mode": "hard", "target": "HEAD", "force": true})
}

func TestSoftAndMixedReset(t *testing.T) {
	f := setup(t)
	f.commit("Second", files{"c.txt": "c"})
	equal(t, get[resetResult](f, "git_reset", args{"mode": "soft", "target": "HEAD~", "force": true}).Saved, nil)
	f.wantStatus("A  c.txt")
	f.remove("c.txt")
	f.dirty()
	f.wantSaved(get[resetResult](f, "git_reset", args{"mode": "mixed", "target": "HEAD"}).Saved, "a.txt", "b.txt")
}

func TestIgnoredFilesInTheWayAreSaved(t *testing.T) {
	for tool, a := range map[string]args{
		"git_reset":   {"mode": "hard", "target": "HEAD~", "force": true},
		"git_restore": {"paths": ".", "source": "HEAD~"},
	} {
		f := setup(t)
		f.remove("a.txt")
		f.remove("b.txt")
		f.commit("Ignore them", files{".gitignore": "*.txt\n"})
		f.write(files{"a.txt": "file ", "b.txt/inner": "folder"})
		ref := get[restoreResult](f, tool, a).Saved.Ref
		equal(t, f.git("show", ref+":a.txt", ref+":b.txt/inner"), "file folder")
	}
}

func TestIgnoredFolderInATrackedFilesPlaceIsSaved(t *testing.T) {
	f := setup(t)
	f.remove("a.txt")
	f.write(files{".git/info/exclude": "*.log\n", "a.txt/run.log": "mine"})
	equal(t, f.git("show", get[restoreResult](f, "git_restore", args{"paths": "."}).Saved.Ref+":a.txt/run.log"), "mine")
}

func TestRestore(t *testing.T) {
	f := setup(t)
	equal(t, f.OK("git_restore", args{"paths": "a.txt"}).Text, `{"restored":[],"saved":null}`)
	f.dirty()
	f.Fail("git_restore", args{"paths": ".env"}, "not_found")
	f.Fail("git_restore", args{"paths": []string{}}, "invalid_argument")
	result := get[restoreResult](f, "git_restore", args{"paths": "a.txt"})
	equal(t, result.Restored, []string{"a.txt"})
	f.wantSaved(result.Saved, "a.txt", "b.txt")
	f.wantStatus(" D b.txt", "?? .env", `?? "dir/new é"`)
}

func TestDetachedCommitsAreSaved(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.git("switch", "-q", "--detach")
	lost := w.commit("Only here", nil)
	equal(t, f.git("rev-parse", get[switchResult](w, "git_switch", args{"branch": "w"}).Saved.Ref+"^"), lost)

	w.git("switch", "-q", "--detach")
	lost = w.commit("Also only here", nil)
	equal(t, f.git("rev-parse", get[worktreeRemoveResult](f, "git_worktree_remove", args{"name": "w"}).Saved.Ref+"^"),
		lost)
}

func TestRemovalSparesNestedCheckouts(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	sdktest.InitRepo(t, filepath.Join(w.dir, "clone"), files{"x": ""})
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "in_use")
	w.commit("As a submodule", nil)
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "in_use")
	w.remove("clone")

	f.Wire.Root = w.dir
	f.worktree("inner")
	f.Wire.Root = f.dir
	f.Fail("git_worktree_remove", args{"name": "w", "force": true}, "in_use")
	f.OK("git_worktree_remove", args{"name": "inner"})
	f.OK("git_worktree_remove", args{"name": "w", "force": true})
}

func TestSwitchOverwritesNoIgnoredFile(t *testing.T) {
	f := setup(t)
	f.git("branch", "old")
	f.remove("a.txt")
	f.commit("Ignore it", files{".gitignore": "a.txt\n"})
	f.write(files{"a.txt": "mine"})
	sdktest.Contains(t, f.Fail("git_switch", args{"branch": "old"}, "git_failed").Text, "a.txt")
	equal(t, f.read("a.txt"), "mine")
}
