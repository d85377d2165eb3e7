package tools

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestMergingIntoTheTargetRunsItsChecks(t *testing.T) {
	f := checked(t, "test ! -f bad")
	w := f.worktree("w")
	w.commit("Bad", files{"bad": ""})
	before := f.git("rev-parse", "main")
	for _, ffOnly := range []bool{false, true} {
		f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "ff_only": ffOnly}, "checks_failed")
	}
	f.remove(checksFile) // an uncommitted edit takes no check away
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main"}, "checks_failed")
	f.git("restore", ".")
	equal(t, f.git("rev-parse", "main"), before)

	w.remove("bad")
	tip := w.commit("Good", files{"good": ""})
	merged := get[mergeResult](f, "git_merge", args{"branch": "w", "into_branch": "main", "ff_only": true})
	equal(t, []string{merged.SHA, merged.WorkingDir, f.git("rev-parse", "main")}, []string{tip, f.dir, tip})
	f.commit("Main", files{"main.txt": ""})
	w.commit("More", files{"more": ""})
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "ff_only": true}, codeNotFastForward)
}

func TestAnAgentWithAWorktreeCannotMoveTheTarget(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"a.txt": "w\n"})
	f.commit("Main", files{"a.txt": "main\n"})
	f.write(files{"new": ""})
	before := f.git("for-each-ref") + f.git("status", "-sb")
	for tool, a := range map[string]args{
		"git_commit": {"message": "m"}, "git_reset": {"mode": "hard", "target": "w", "force": true},
		"git_cherry_pick": {"commits": "w"}, "git_revert": {"commit": "HEAD"}, "git_rebase": {"onto": "w", "force": true},
		"git_switch": {"branch": "other", "create": true},
	} {
		a["working_dir"] = f.dir
		f.Fail(tool, a, codeChecksRequired)
	}
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, codeConflict)
	equal(t, f.git("for-each-ref")+f.git("status", "-sb"), before)

	// An agent that works in the main checkout commits there, as a person does.
	f.another().OK("git_commit", args{"message": "m"})

	// The trunk stays the target while a person is on another branch.
	f.git("switch", "-q", "-c", "feature")
	trunk := f.worktree("main")
	trunk.write(files{"unchecked": ""})
	f.Fail("git_commit", args{"working_dir": trunk.dir, "message": "m"}, codeChecksRequired)
}

func TestAForgottenWorkingDirTakesNothing(t *testing.T) {
	f := setup(t)
	f.commit("Second", nil)
	w := f.worktree("w")
	f.write(files{"a.txt": "half done\n"})
	for tool, a := range map[string]args{
		"git_commit": {"message": "m"}, "git_restore": {"paths": "."}, "git_stash_push": {},
		"git_reset": {"mode": "hard", "target": "HEAD"}, "git_rebase": {"onto": "HEAD^", "force": true},
	} {
		sdktest.Contains(t, f.Fail(tool, a, codeSharedCheckout).Text, w.dir)
	}
	f.wantStatus(" M a.txt")
	f.OK("git_commit", args{"message": "Meant", "working_dir": "."})
	f.Fail("git_commit", args{"amend": true, "force": true}, codeSharedCheckout)
}

func TestADependencyBesideTheProjectIsReached(t *testing.T) {
	f := checked(t, "grep -q library ../lib/lib.go")
	sdktest.WriteFiles(t, filepath.Dir(f.dir), files{"lib/lib.go": "library"})
	far := "../../" + filepath.Base(filepath.Dir(f.dir))
	f.commit(
		"Module",
		files{"svc/go.mod": "replace lib => ../../lib\nreplace gone => ../../gone\n", "go.work": "use " + far},
	)
	w, result := f.added("w")
	equal(t, w.read("../lib/lib.go"), "library")
	sdktest.Contains(t, strings.Join(result.Notes, ""), "depends on "+far+", which a worktree cannot reach")
	w.commit("Work", files{"c.txt": ""})
	f.remove(".worktrees/lib")
	get[landResult](w, "git_land", args{})
	f.wantStatus()
}

func TestALandingsChecksDoNotSeeTheClientsSettings(t *testing.T) {
	f := checked(t, "test ! -e .claude/settings.local.json")
	f.commit("Ignore", files{".gitignore": ".claude/\n", "pnpm-lock.yaml": "link:../" + filepath.Base(f.dir)})
	f.write(files{".claude/settings.local.json": "{}"})
	w, added := f.added("w")
	equal(t, strings.Contains(strings.Join(added.Notes, ""), "cannot reach"), false)
	w.commit("Work", files{"c.txt": ""})
	get[landResult](w, "git_land", args{})
}
