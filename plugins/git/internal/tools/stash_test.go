package tools

import (
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk/sdktest"
)

// stashed returns a fixture whose stash has an edit of a.txt, and the untracked dir/new.
func stashed(t *testing.T) (fixture, git.Stash) {
	f := setup(t)
	f.write(files{"a.txt": "stashed\n", "dir/new": "new\n"})
	return f, get[git.Stash](f, "git_stash_push", args{"message": "-u é", "include_untracked": true})
}

func TestStashRoundTrip(t *testing.T) {
	f, entry := stashed(t)
	f.wantStatus()
	useOddConfig(t)
	equal(t, entry, git.Stash{SHA: f.git("rev-parse", "stash"), Message: "On main: -u é", HasUntracked: true})
	equal(t, get[stashListResult](f, "git_stash_list", nil).Stashes, []git.Stash{entry})
	sdktest.Contains(t, f.OK("git_stash_show", args{"index": 0}).Text, "+stashed",
		`"file_count":1,"files":["a.txt"],"untracked_paths":["dir/new"]`)
	f.Fail("git_stash_push", nil, "nothing_to_stash")
	sdktest.Contains(t, f.Fail("git_stash_show", args{"index": 1}, "not_found").Text, "no stash entry at index 1")
	f.Fail("git_stash_apply", args{"index": 0, "expected_sha": "0000000"}, "stash_shifted")
	f.Fail("git_stash_apply", args{"index": 0, "expected_sha": entry.SHA[:6]}, "invalid_argument")

	equal(
		t,
		get[stashApplyResult](f, "git_stash_apply", args{"index": 0, "expected_sha": entry.SHA[:7]}),
		stashApplyResult{
			SHA:               entry.SHA,
			AppliedPaths:      []string{"a.txt"},
			RestoredUntracked: []string{"dir/new"},
			EntryKept:         true,
		},
	)
	f.Fail("git_stash_restore", args{"sha": entry.SHA}, "already_exists")
	equal(t, get[stashFinalizeResult](f, "git_stash_finalize", args{"index": 0}).DroppedSHA, entry.SHA)
	equal(t, f.OK("git_stash_list", nil).Text, `{"stashes":[]}`)
	f.OK("git_stash_restore", args{"sha": entry.SHA[:7]})
	equal(t, get[stashListResult](f, "git_stash_list", nil).Stashes, []git.Stash{entry})
}

func TestStashPushPaths(t *testing.T) {
	f := setup(t)
	f.write(files{"a.txt": "1", "b.txt": "2", "new": "3"})
	f.Fail("git_stash_push", args{"paths": "new"}, "not_found")
	f.OK("git_stash_push", args{"paths": "a.txt"})
	f.wantStatus(" M b.txt", "?? new")
	f.OK("git_stash_push", args{"paths": "new", "include_untracked": true})
	f.wantStatus(" M b.txt")
	f.remove("a.txt")
	f.OK("git_stash_push", args{"paths": "a.txt"})
	f.wantStatus(" M b.txt")
	f.git("mv", "a.txt", "c.txt")
	f.OK("git_stash_push", args{"paths": []string{"a.txt", "c.txt"}})
	f.wantStatus(" M b.txt")
}

func TestStashPushSparesAFolderInAFilesPlace(t *testing.T) {
	f := setup(t)
	f.remove("a.txt")
	f.write(files{"a.txt/inner": "mine"})
	f.Fail("git_stash_push", nil, "uncommitted_changes")
	equal(t, f.read("a.txt/inner"), "mine")
}

func TestStashAbortTouchesOnlyWhatWasApplied(t *testing.T) {
	f, _ := stashed(t)
	f.Fail("git_stash_abort", args{"index": 0}, "stash_not_applied")
	f.OK("git_stash_apply", args{"index": 0})
	f.write(files{"b.txt": "unrelated", "dir/new": "edited"})
	f.git("add", "b.txt")
	result := get[stashAbortResult](f, "git_stash_abort", args{"index": 0})
	equal(t, [][]string{result.RevertedPaths, result.RemovedUntracked}, [][]string{{"a.txt"}, {"dir/new"}})
	f.wantStatus("M  b.txt")
	equal(t, exists(f.dir, "dir"), false)
	equal(t, f.git("show", result.Saved.Ref+":dir/new"), "edited")
	f.Fail("git_stash_abort", args{"index": 0}, "stash_not_applied")
}

func TestStashApplyRefusesAndRollsBack(t *testing.T) {
	f, _ := stashed(t)
	for _, name := range []string{"dir", "dir/new", "b.txt"} {
		f.write(files{name: "mine"})
		sdktest.Contains(t, f.Fail("git_stash_apply", args{"index": 0}, "uncommitted_changes").Text, "stash apply refused",
			name)
		f.remove("dir")
	}
	f.commit("Conflicting", files{"a.txt": "committed\n"})
	f.write(files{"bystander": ""})
	equal(t, f.Fail("git_stash_apply", args{"index": 0}, "stash_conflict").Details, `{"files":["a.txt"]}`)
	f.wantStatus("?? bystander")
}

func TestStashRestoreRefusesOtherCommits(t *testing.T) {
	f := setup(t)
	f.worktree("w").commit("Work", nil)
	merged := get[mergeResult](f, "git_merge", args{"branch": "w", "into_branch": "main"}).SHA
	for _, sha := range []string{merged, f.git("rev-parse", "w"), "HEAD~1~1"} {
		f.Fail("git_stash_restore", args{"sha": sha}, "invalid_argument")
	}
}
