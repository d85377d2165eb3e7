package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestLogFindsTextAndFollowsRenames(t *testing.T) {
	f := setup(t)
	const text = "one\ntwo\nthree\nfour\n"
	added := f.commit("Add\n\nWhy it was added.", files{"old.txt": text + "-needle\n", "c.txt": "c\n"})
	f.commit("Empty", nil)
	f.git("mv", "old.txt", "new.txt")
	f.commit("Rename", nil)
	f.commit("Remove", files{"new.txt": text})
	f.git("config", "log.showSignature", "true")
	summaries := func(call args) (found []string) {
		for _, commit := range get[logResult](f, "git_log", call).Commits {
			found = append(found, commit.Summary)
		}
		return found
	}
	equal(t, summaries(args{"pickaxe": "-needle"}), []string{"Remove", "Add"})
	equal(t, summaries(args{"pickaxe": "-needle", "grep": "Why", "max_count": 1}), []string{"Add"})
	equal(t, summaries(args{"paths": "new.txt"}), []string{"Remove", "Rename"})
	equal(t, summaries(args{"paths": "new.txt", "follow": true}), []string{"Remove", "Rename", "Add"})
	f.Fail("git_log", args{"follow": true}, sdk.CodeInvalidArgument)

	commits := get[logResult](f, "git_log", args{"stat": true}).Commits
	equal(t, commits[1].Files, []git.FileStat{{Path: "new.txt", OldPath: "old.txt"}})
	equal(t, commits[2].Files, nil)
	equal(t, commits[3].Files, []git.FileStat{{Path: "c.txt", Added: 1}, {Path: "old.txt", Added: 5}})
	equal(t, []string{commits[3].Body, commits[4].Files[0].Path}, []string{"Why it was added.", "a.txt"})

	lines := get[blameResult](f, "git_blame", args{"path": "old.txt", "ref": added, "start_line": 5}).Lines
	equal(t, lines, []git.BlameLine{{Line: 5, ShortSHA: git.Short(added), Text: "-needle"}})
	f.Fail("git_blame", args{"path": "new.txt", "ref": added}, sdk.CodeNotFound)
}

func TestEveryBranchCanBeReached(t *testing.T) {
	f := setup(t)
	var packed strings.Builder
	head := f.git("rev-parse", "HEAD")
	for i := range 5000 {
		fmt.Fprintf(&packed, "%s refs/heads/team/b/%04d\n", head, i)
	}
	f.write(files{".git/packed-refs": packed.String()})
	seen := map[string]bool{}
	for offset := 0; len(seen) == 0 || offset > 0; {
		reply := f.OK("git_branch_list", args{"offset": offset})
		equal(t, strings.Contains(reply.Text, "truncation"), false)
		var page branchListResult
		reply.Decode(&page)
		for _, branch := range page.Branches {
			seen[branch.Name] = true
		}
		offset = page.NextOffset
	}
	equal(t, len(seen), 5001)
	for filter, want := range map[string]int{"B/499": 10, "team/*9": 500, "nothing": 0} {
		equal(t, get[branchListResult](f, "git_branch_list", args{"filter": filter, "limit": 3}).Total, want)
	}
	f.SetProfile(sdk.ProfileCode)
	sdktest.Contains(t, f.OK("git_branch_list", nil).Text, "* main\n  team/b/0000\n",
		"[5001 in all; go on with offset 100]")
}
