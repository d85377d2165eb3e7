package tools

import (
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// conflicting returns a root and a worktree w that have both changed a.txt.
func conflicting(t *testing.T) (root, w fixture) {
	root = setup(t)
	w = root.worktree("w")
	w.commit("Theirs", files{"a.txt": "theirs\n", "fixture.txt": "<<<<<<< a real line\n"})
	root.commit("Ours", files{"a.txt": "ours\n"})
	return root, w
}

func TestMergeRunsWhereTheTargetIs(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	f.git("config", "merge.ff", "only")
	f.git("config", "branch.w.mergeOptions", "--squash")
	f.git("tag", "main")
	f.commit("Second", files{"c.txt": "c"})
	result := get[mergeResult](f, "git_merge", args{"branch": "main", "into_branch": "w"})
	equal(t, []string{result.SHA, result.WorkingDir}, []string{w.git("rev-parse", "HEAD"), w.dir})
	equal(t, w.git("log", "-1", "--format=%s"), "Merge branch 'main' into w")
	equal(t, f.git("branch", "--show-current"), "main")

	equal(t, get[mergeResult](f, "git_merge", args{"branch": "w", "into_branch": "main", "ff_only": true}).SHA, result.SHA)
	equal(t, get[mergeResult](f, "git_merge", args{"branch": "w", "into_branch": "main"}).SHA, result.SHA)

	f.git("branch", "idle", "HEAD")
	f.Fail("git_merge", args{"branch": "w", "into_branch": "idle"}, "not_checked_out")
	f.Fail("git_merge", args{"branch": "w", "into_branch": "missing"}, "not_found")
}

func TestConflictIsAborted(t *testing.T) {
	f, _ := conflicting(t)
	f.write(files{"b.txt": "unrelated\n"})
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "ff_only": true}, "not_fast_forward")
	reply := f.Fail("git_merge", args{"branch": "w", "into_branch": "main"}, "merge_conflict")
	sdktest.Contains(t, reply.Text+reply.Details, "merge failed (aborted)", `"files":["a.txt"]`, `"aborted":true`)
	f.wantStatus(" M b.txt")
	f.Fail("git_merge_abort", nil, "no_merge")
}

func TestKeptConflictIsConcludedByCommit(t *testing.T) {
	f, w := conflicting(t)
	keep := args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}
	f.Fail("git_merge", keep, "merge_conflict")
	sdktest.Contains(t, f.OK("git_status", nil).Text, `{"path":"a.txt","kind":"conflicted"}`, `"merging":true`)
	for _, a := range []args{{"path": "a.txt"}, {"staged": false}} {
		result := get[diffResult](f, "git_diff", a)
		sdktest.Contains(t, result.Patch, "+<<<<<<< HEAD")
		equal(t, result.FileCount, 1)
	}
	f.Fail("git_merge", keep, "merge_in_progress")
	f.Fail("git_commit", args{"message": "m", "paths": "b.txt"}, "merge_conflict")
	equal(t, f.Fail("git_commit", args{"message": "m"}, "conflict_markers").Details, `{"files":["a.txt"]}`)
	f.wantStatus("UU a.txt", "A  fixture.txt")

	f.write(files{"a.txt": "Title\n=======\nboth\n"})
	f.OK("git_commit", args{"message": "Merge w", "paths": "a.txt"})
	equal(t, f.git("rev-parse", "HEAD^2"), w.git("rev-parse", "HEAD"))
	f.wantStatus()
}

func TestConflictIsResolvedByTakingOneSide(t *testing.T) {
	for source, want := range map[string]string{"HEAD": "ours\n", "w": "theirs\n"} {
		f, _ := conflicting(t)
		f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, "merge_conflict")
		f.OK("git_restore", args{"paths": "a.txt", "source": source})
		f.OK("git_commit", args{"message": "Merge w"})
		equal(t, f.git("show", "HEAD:a.txt")+"\n", want)
	}
}

func TestMergeAbortSavesTheResolution(t *testing.T) {
	f, _ := conflicting(t)
	f.write(files{"b.txt": "unrelated\n"})
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, "merge_conflict")
	f.write(files{"a.txt": "half done\n", "fixture.txt": "edited\n"})
	saved := get[abortResult](f, "git_merge_abort", nil).Saved
	f.wantStatus(" M b.txt")
	equal(t, f.git("show", saved.Ref+":a.txt", saved.Ref+":fixture.txt"), "half done\nedited")
}

func TestMergeOverwritesNothing(t *testing.T) {
	f := setup(t)
	f.worktree("w").commit("Theirs", files{"a.txt": "theirs\n", "local.cfg": "theirs"})
	f.write(files{".git/info/exclude": ".worktrees\n*.cfg\n", "local.cfg": "mine", "a.txt": "mine"})
	call := args{"branch": "w", "into_branch": "main"}
	equal(t, f.Fail("git_merge", call, "uncommitted_changes").Details, `{"files":["local.cfg","a.txt"]}`)
	equal(t, f.read("local.cfg"), "mine")

	f.remove("local.cfg")
	f.write(files{"a.txt": "a\n", ".git/hooks/pre-merge-commit": "#!/bin/sh\necho not today; exit 1\n"})
	sdktest.Contains(t, f.Fail("git_merge", call, "git_failed").Text, "merge failed (aborted)", "not today")
	f.wantStatus()
}

func TestASharedMergeCommitsOnlyItsOwnFiles(t *testing.T) {
	for tool, call := range map[string]args{"git_commit": {"message": "Merge w"}, "git_continue": nil} {
		f, _ := conflicting(t)
		aborted := f.Fail("git_merge", args{"branch": "w", "into_branch": "main"}, "merge_conflict")
		sdktest.Contains(t, aborted.Text, "your own worktree", `branch "main", into_branch "w"`)

		f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, "merge_conflict")
		f.write(files{"a.txt": "both\n", "b.txt": "unfinished\n", "draft.txt": "draft", "staged.txt": "staged"})
		f.git("add", "staged.txt")
		other := f.another()
		sdktest.Contains(t, other.Fail(tool, call, "merge_in_progress").Text, "another agent")
		other.Fail("git_abort", nil, "merge_in_progress")

		f.OK(tool, call)
		equal(t, f.git("diff", "--name-only", "HEAD^", "HEAD"), "a.txt\nfixture.txt")
		f.wantStatus(" M b.txt", "A  staged.txt", "?? draft.txt")
	}
}

func TestAStoppedAgentsMergeCanBeAborted(t *testing.T) {
	f, _ := conflicting(t)
	f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}, "merge_conflict")
	f.write(files{"b.txt": "staged since\n"})
	f.git("add", "b.txt")
	next := f.another()
	f.Stop()
	next.OK("git_abort", nil)
	f.wantStatus("M  b.txt")
}

func TestAMergeWhoseFilterFailsIsPutBack(t *testing.T) {
	for _, fastForward := range []bool{false, true} {
		f := setup(t)
		f.commit("Data", files{".gitattributes": "*.dat filter=broken\n", "m.dat": "old", "z.txt": "z"})
		f.worktree("w").commit("Theirs", files{"a.txt": "theirs", "dir/new.txt": "new", "m.dat": "new", "z.txt": "zz"})
		f.breakFilter()
		f.write(files{"b.txt": "unrelated\n"})
		head := f.git("rev-parse", "HEAD")
		reply := f.Fail("git_merge", args{"branch": "w", "into_branch": "main", "ff_only": fastForward}, "git_failed")
		sdktest.Contains(t, reply.Text, "smudge filter broken failed", "as it was")
		f.wantStatus(" M b.txt")
		equal(t, []string{f.git("rev-parse", "HEAD"), f.read("m.dat"), f.git("for-each-ref", "refs/lds")},
			[]string{head, "old", ""})
	}
}

func TestAMergedSubmodulePointerStays(t *testing.T) {
	f := setup(t)
	dep := f.submodule("dep")
	old := dep.git("rev-parse", "HEAD")
	moved := dep.commit("Newer", files{"l.c": "newer\n"})
	f.git("switch", "-qc", "bump")
	f.commit("Bump", nil)
	f.git("switch", "-q", "main")
	dep.git("checkout", "-q", old)

	f.OK("git_merge", args{"branch": "bump", "into_branch": "main"})
	f.write(files{"note.txt": "note"})
	equal(t, get[commitResult](f, "git_commit", args{"message": "Note"}).SubmodulesSkipped, []string{"dep"})
	equal(t, f.git("rev-parse", "HEAD:dep"), moved)

	f.OK("git_commit", args{"message": "Back on purpose", "paths": "dep"})
	equal(t, f.git("rev-parse", "HEAD:dep"), old)
	fresh := dep.commit("New work", files{"l.c": "fresh\n"})
	f.OK("git_commit", args{"message": "New work"})
	equal(t, f.git("rev-parse", "HEAD:dep"), fresh)
}

func TestMergeKeepsWhatGitDoesNotSee(t *testing.T) {
	f := setup(t)
	f.git("config", "filter.strip.clean", "sed /^output/d")
	f.commit("Notebook", files{".gitattributes": "*.nb filter=strip\n", "n.nb": "code\noutput 1\n"})
	f.worktree("w").commit("Theirs", files{"n.nb": "new code\n", "b.txt": "theirs\n"})
	f.git("rm", "-q", "--cached", "b.txt")
	f.commit("Stop tracking b.txt", files{".gitignore": "b.txt\n"})
	call := args{"branch": "w", "into_branch": "main", "on_conflict": "keep"}
	equal(t, f.Fail("git_merge", call, "uncommitted_changes").Details, `{"files":["b.txt"]}`)

	f.git("reset", "-q", "--hard", "HEAD^")
	equal(t, f.git("show", get[mergeResult](f, "git_merge", call).Saved.Ref+":n.nb"), "code\noutput 1")
}
