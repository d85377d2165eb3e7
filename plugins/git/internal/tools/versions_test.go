package tools

import (
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestWorkReachesMainOnEachGit(t *testing.T) {
	onEachGit(t, func(t *testing.T) {
		f := checked(t, "test -f a.txt")
		w := f.worktree("w")
		commit := func(name string) {
			w.write(files{name: name})
			f.OK("git_commit", w.in(args{"message": name}))
			f.commit("Beside "+name, files{"beside-" + name: ""})
		}
		commit("merged")
		equal(t, *get[statusResult](w, "git_status", args{}).Branch, "w")
		equal(t, *get[branchListResult](w, "git_branch_list", args{}).Current, "w")
		f.another().Fail("git_merge", args{"branch": "main", "into_branch": "w"}, "not_owned")
		f.OK("git_merge", args{"branch": "w", "into_branch": "main"})

		commit("rebased")
		f.OK("git_rebase", w.in(args{"onto": "main"}))
		f.OK("git_merge", args{"branch": "w", "into_branch": "main", "ff_only": true})

		commit("landed")
		f.OK("git_land", w.in(nil))
		sdktest.Contains(t, f.git("ls-files"), "merged", "rebased", "\nlanded")
		f.wantStatus()
	})
}

func TestAPersonsPickIsSeenOnEachGit(t *testing.T) {
	onEachGit(t, func(t *testing.T) {
		f := setup(t)
		f.worktree("w").commit("Theirs", files{"a.txt": "theirs\n"})
		f.commit("Ours", files{"a.txt": "ours\n"})
		equal(t, f.try("cherry-pick", "w") != nil, true)
		equal(t, get[statusResult](f, "git_status", nil).Operation, "cherry-pick")
		f.write(files{"a.txt": "both\n"})
		f.Fail("git_commit", args{"message": "Mine"}, "operation_in_progress")
	})
}
