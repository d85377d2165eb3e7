package tools

import (
	"maps"
	"slices"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// in adds the fixture's checkout to the arguments of a call.
func (f fixture) in(a args) args {
	call := args{"working_dir": f.dir}
	maps.Copy(call, a)
	return call
}

func (f fixture) subjects() string { return f.git("log", "--first-parent", "--format=%s") }

func TestRebase(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Same change", files{"b.txt": "same\n"})
	old := w.commit("Mine", files{"c.txt": "c\n"})
	f.commit("Theirs", files{"b.txt": "same\n"})
	f.git("config", "rebase.autoStash", "true")

	w.write(files{"a.txt": "dirty\n"})
	f.Fail("git_rebase", w.in(args{"onto": "main"}), "uncommitted_changes")
	w.git("checkout", "a.txt")
	result := get[historyResult](w, "git_rebase", args{"onto": "main"})
	equal(t, w.subjects(), "Mine\nTheirs\nFirst")
	equal(t, []string{result.PreviousHead, f.git("rev-parse", result.Saved.Ref), *result.Branch}, []string{old, old, "w"})
	equal(t, len(result.Commits), 1)

	again := get[historyResult](w, "git_rebase", args{"onto": "main"})
	equal(t, again.SHA, result.SHA)
	equal(t, again.Saved, nil)
}

func TestRewritingSharedCommitsNeedsForce(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Mine", files{"c.txt": "c\n"})
	f.commit("Theirs", files{"d.txt": "d\n"})
	amend := args{"amend": true, "message": "Reworded"}
	sdktest.Contains(t, f.Fail("git_commit", amend, "shared_history").Text, "main, which you do not own")
	f.Fail("git_rebase", args{"onto": "w"}, "shared_history")

	for ref, want := range map[string]string{"refs/remotes/origin/w": "pushed to origin/w", "refs/heads/x": "also on x"} {
		f.git("update-ref", ref, "w")
		sdktest.Contains(t, f.Fail("git_rebase", w.in(args{"onto": "main"}), "shared_history").Text, want)
		sdktest.Contains(t, f.Fail("git_commit", w.in(amend), "shared_history").Text, want)
		f.git("update-ref", "-d", ref)
	}
	equal(t, f.git("for-each-ref", "refs/lds"), "")

	f.git("branch", "x", "w")
	f.git("config", "rebase.updateRefs", "true")
	kept := f.git("rev-parse", "x")
	f.OK("git_rebase", w.in(args{"onto": "main", "force": true}))
	equal(t, f.git("rev-parse", "x"), kept)

	f.Fail("git_reset", args{"mode": "soft", "target": "HEAD^"}, "shared_history")
	sdktest.Contains(t, f.OK("git_reset", w.in(args{"mode": "soft", "target": "HEAD^"})).Text, "refs/lds/saved/")
}

func TestResetKeepsPushedCommitsWithoutForce(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.git("update-ref", "refs/remotes/origin/w", w.commit("Pushed", nil))
	rewind := w.in(args{"mode": "hard", "target": "HEAD^"})
	sdktest.Contains(t, f.Fail("git_reset", rewind, codeShared).Text, "pushed to origin/w")
	rewind["force"] = true
	f.OK("git_reset", rewind)
}

// twoConflicts returns a worktree whose first and third commits conflict with main.
func twoConflicts(t *testing.T) (root, w fixture) {
	root = setup(t)
	w = root.worktree("w")
	w.write(files{"a.txt": "mine\n"})
	w.git("commit", "-qam", "#1 One", "--author=Ann <ann@example.com>")
	w.commit("Two", files{"c.txt": "c\n"})
	w.commit("Three", files{"b.txt": "mine\n"})
	root.commit("Theirs", files{"a.txt": "theirs\n", "b.txt": "theirs\n"})
	return root, w
}

func TestRebaseThroughConflicts(t *testing.T) {
	f, w := twoConflicts(t)
	old := w.git("rev-parse", "HEAD")
	reply := f.Fail("git_rebase", w.in(args{"onto": "main"}), "merge_conflict")
	sdktest.Contains(t, reply.Details, `"files":["a.txt"]`, `"aborted":true`)
	equal(t, w.git("status", "-sb"), "## w")
	equal(t, []string{w.git("rev-parse", "HEAD"), f.git("for-each-ref", "refs/lds")}, []string{old, ""})
	equal(t, get[statusResult](w, "git_status", nil).Operation, "")

	f.Fail("git_rebase", w.in(args{"onto": "main", "on_conflict": "keep"}), "merge_conflict")
	equal(t, get[statusResult](w, "git_status", nil).Operation, "rebase")
	f.Fail("git_commit", w.in(args{"message": "m"}), "operation_in_progress")
	f.Fail("git_reset", w.in(args{"mode": "hard", "target": "main"}), "operation_in_progress")
	f.Fail("git_switch", args{"branch": "w"}, "in_use")
	f.Fail("git_continue", w.in(nil), "conflict_markers")
	w.write(files{"a.txt": "both\n"})
	sdktest.Contains(t, f.Fail("git_continue", w.in(nil), "merge_conflict").Details, `["b.txt"]`)

	// The agent restarts, and resolves the last conflict to no change.
	next := w.another()
	f.Stop()
	equal(t, get[adoptResult](fixture{next.Host, t, f.dir}, "git_adopt", nil).Branches, []string{"w"})
	next.OK("git_restore", w.in(args{"paths": "b.txt"}))
	result := get[historyResult](next, "git_continue", nil)
	equal(t, w.git("log", "--format=%s by %an"), "Two by Test\n#1 One by Ann\nTheirs by Test\nFirst by Test")
	equal(t, []string{result.PreviousHead, result.Saved.SHA, w.git("status", "-sb")}, []string{old, old, "## w"})
	next.Fail("git_continue", w.in(nil), "no_operation")
}

func TestAbortKeepsTheWorkDoneAndOtherFiles(t *testing.T) {
	for _, operation := range []string{"rebase", "pick"} {
		f, w := twoConflicts(t)
		at, tool, call := w, "git_rebase", args{"onto": "main", "on_conflict": "keep"}
		if operation == "pick" {
			at, tool, call = f, "git_cherry_pick", args{"commits": "main..w", "on_conflict": "keep"}
		}
		at.commit("Notes", files{"notes.txt": "notes\n"})
		f.git("checkout", "-q", "main")
		before := at.git("status", "--porcelain=v2", "--branch")
		f.Fail(tool, at.in(call), "merge_conflict")
		at.write(files{"a.txt": "both\n"})
		f.Fail("git_continue", at.in(nil), "merge_conflict")
		at.write(files{"b.txt": "half done\n", "draft.txt": "draft"})

		saved := get[abortResult](at, "git_abort", nil).Saved
		equal(t, at.git("status", "--porcelain=v2", "--branch"), before+"\n? draft.txt")
		equal(t, f.git("show", saved.Ref+":a.txt", saved.Ref+":b.txt"), "both\nhalf done")
		equal(t, get[statusResult](at, "git_status", nil).Operation, "")
	}
}

func TestCherryPick(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	same := w.commit("Same", files{"b.txt": "same\n"})
	w.commit("New", files{"c.txt": "c\n"})
	w.commit("Clash", files{"a.txt": "mine\n"})
	head := f.commit("Theirs", files{"a.txt": "theirs\n", "b.txt": "same\n", "e.txt": "e"})
	f.write(files{"e.txt": "a person's edit"})

	f.Fail("git_cherry_pick", args{"commits": "main..w"}, "merge_conflict")
	equal(t, f.git("rev-parse", "HEAD"), head)
	f.wantStatus(" M e.txt")
	f.Fail("git_cherry_pick", args{"commits": same}, "nothing_to_commit")
	f.Fail("git_cherry_pick", args{"commits": "w..w"}, "not_found")

	equal(t, get[historyResult](f, "git_cherry_pick", args{"commits": []string{same, "w^"}}).Skipped, 1)
	f.Fail("git_cherry_pick", args{"commits": "w", "on_conflict": "keep"}, "merge_conflict")
	f.write(files{"a.txt": "both\n"})
	f.OK("git_continue", nil)
	equal(t, f.subjects(), "Clash\nNew\nTheirs\nFirst")
	f.wantStatus(" M e.txt")
	equal(t, get[statusResult](f, "git_status", nil).Operation, "")
}

func TestRevertUndoesOneCommitOnly(t *testing.T) {
	f := setup(t)
	bad := f.commit("Bad", files{"a.txt": "bad\n"})
	f.worktree("w").commit("Feature", files{"c.txt": "c\n"})
	f.OK("git_merge", args{"branch": "w", "into_branch": "main"})
	merged := f.git("rev-parse", "HEAD")
	f.commit("Later", files{"b.txt": "later\n"})

	equal(t, get[historyResult](f, "git_revert", args{"commit": bad}).Commits[0].Summary, `Revert "Bad"`)
	f.OK("git_revert", args{"commit": merged})
	equal(t, []string{f.read("a.txt"), f.read("b.txt"), f.git("ls-files")}, []string{"a\n", "later\n", "a.txt\nb.txt"})
	f.Fail("git_revert", args{"commit": bad}, "nothing_to_commit")
	equal(t, get[statusResult](f, "git_status", nil).Operation, "")

	f.commit("Worse", files{"a.txt": "worse\n"})
	f.Fail("git_revert", args{"commit": bad, "on_conflict": "keep"}, "merge_conflict")
	f.write(files{"a.txt": "fine\n"})
	f.OK("git_continue", nil)
	equal(t, f.git("log", "-1", "--format=%B"), "Revert \"Bad\"\n\nThis reverts commit "+bad+".\n")
}

func TestHistoryToolsOverwriteNoIgnoredFile(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Mine", files{"c.txt": "c"})
	f.commit("Add", files{"local.cfg": "theirs"})
	removal := f.git("commit-tree", "-p", "HEAD", "-m", "Remove", "HEAD^^{tree}")
	f.write(files{".git/info/exclude": ".worktrees\n*.cfg\n"})
	w.write(files{"local.cfg": "mine"})
	f.Fail("git_rebase", w.in(args{"onto": "main"}), "uncommitted_changes")
	f.Fail("git_cherry_pick", w.in(args{"commits": "main"}), "uncommitted_changes")
	f.Fail("git_revert", w.in(args{"commit": removal}), "uncommitted_changes")
	equal(t, w.read("local.cfg"), "mine")
}

func TestAmend(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	old := w.commit("Typo\n\nThe body.", files{"c.txt": "c"})
	w.write(files{"d.txt": "d"})
	result := get[commitResult](w, "git_commit", args{"amend": true})
	equal(t, []string{result.Message, result.PreviousHead}, []string{"Typo\n\nThe body.", old})
	equal(t, f.git("rev-parse", result.Saved.Ref), old)
	w.wantCommitted("c.txt", "d.txt")

	w.write(files{"e.txt": "e"})
	w.git("add", "e.txt")
	f.OK("git_commit", w.in(args{"amend": true, "message": "Fixed", "paths": "c.txt", "other_staged": "restage"}))
	equal(t, w.subjects(), "Fixed\nFirst")
	w.wantStatus("A  e.txt")
	f.Fail("git_commit", nil, sdk.CodeInvalidArgument)
}

func TestCommitPartOfAFile(t *testing.T) {
	f := setup(t)
	const middle = "2\n3\n4\n5\n6\n7\n8\n9\n"
	f.commit("Lines", files{"n.txt": "1\n" + middle + "10\n", "justfile": "a:\n"})
	f.write(files{"n.txt": "one\n" + middle + "ten\n", "b.txt": "staged\n", "justfile": "b:\n"})
	f.git("add", "b.txt")
	// The counts are wrong, and the last line has no end, as when a model cuts a hunk out.
	call := args{"message": "Ten", "patch": "--- a/n.txt\n+++ b/n.txt\n@@ -7,9 +7,9 @@\n 8\n 9\n-10\n+ten"}
	f.Fail("git_commit", call, "other_staged")
	call["other_staged"] = "restage"
	f.OK("git_commit", call)
	equal(t, f.git("show", "HEAD:n.txt"), "1\n"+middle+"ten")
	equal(t, f.read("n.txt"), "one\n"+middle+"ten\n")
	f.wantStatus("M  b.txt", " M justfile", " M n.txt")

	for _, c := range [][2]string{
		{"not a patch", sdk.CodeInvalidArgument},
		{call["patch"].(string), sdk.CodeInvalidArgument},
		{"--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+never edited\n", sdk.CodeInvalidArgument},
		{"--- a/justfile\n+++ b/justfile\n@@ -1 +1 @@\n-a:\n+protected:\n", sdk.CodePathNotAllowed},
	} {
		call["patch"] = c[0]
		f.Fail("git_commit", call, c[1])
	}
	equal(t, f.subjects(), "Ten\nLines\nFirst")
}

func TestTag(t *testing.T) {
	f := setup(t)
	f.commit("Second", nil)
	f.git("config", "tag.gpgSign", "true")
	f.OK("git_tag", args{"name": "light", "ref": "HEAD^"})
	f.git("config", "tag.gpgSign", "false")
	f.OK("git_tag", args{"name": "v1", "message": "# Notes"})
	equal(t, f.git("for-each-ref", "--format=%(objecttype) %(subject)", "refs/tags"), "commit First\ntag # Notes")
	for _, name := range []string{"v1", "main"} {
		f.Fail("git_tag", args{"name": name}, sdk.CodeAlreadyExists)
	}
}

func TestBisectByDetaching(t *testing.T) {
	f := setup(t)
	first := f.git("rev-parse", "HEAD")
	f.commit("Second", files{"a.txt": "broken\n"})
	w := f.worktree("w")
	f.Fail("git_switch", args{"branch": first, "detach": true}, sdk.CodeNotOwned)
	result := get[switchResult](w, "git_switch", args{"branch": first, "detach": true})
	equal(t, []string{*result.HeadSHA, w.read("a.txt")}, []string{first, "a\n"})

	stranded := w.commit("Probe", files{"probe.txt": "p"})
	saved := get[switchResult](w, "git_switch", args{"branch": "main", "detach": true}).Saved
	equal(t, f.git("rev-parse", saved.Ref+"^"), stranded)
	get[switchResult](w, "git_switch", args{"branch": "w"})
	equal(t, w.git("status", "-sb"), "## w")
}

func TestARestartedAgentIsToldWhatToAdopt(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	next := f.another()
	equal(t, get[statusResult](next, "git_status", nil).Adoptable, nil)
	f.Stop()
	equal(t, get[statusResult](next, "git_status", nil).Adoptable, []string{w.dir})
	info := inspect(t.Context(), next.Session()).Info
	equal(t, slices.Contains(info, adoptHint+": "+w.dir), true)
	next.OK("git_adopt", nil)
	equal(t, get[statusResult](next, "git_status", nil).Adoptable, nil)
}

func TestContinueCommitsOnlyTheResolution(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Mine", files{"a.txt": "mine\n", "logo.png": "\x00mine"})
	f.commit("Theirs", files{"a.txt": "theirs\n", "logo.png": "\x00theirs"})
	w.write(files{"b.txt": "draft\n", "notes.txt": "notes\n"})

	kept := f.Fail("git_cherry_pick", w.in(args{"commits": "main", "on_conflict": "keep"}), codeConflict)
	sdktest.Contains(t, kept.Text, "with resolve: logo.png")
	w.write(files{"a.txt": "both\n", "helper.txt": "the resolution needs it\n"})
	f.OK("git_continue", w.in(args{"resolve": args{"logo.png": "ours"}}))
	w.wantCommitted("a.txt", "helper.txt")
	w.wantStatus(" M b.txt", "?? notes.txt")
}
