package tools

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/git/internal/overlap"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

// overlapsOf returns the overlaps of the fixture's checkout, by the other's branch.
func (f fixture) overlapsOf() map[string]overlap.Overlap {
	f.t.Helper()
	result := get[overlapResult](f, "git_overlap", args{})
	equal(f.t, result.Notes, nil)
	found := map[string]overlap.Overlap{}
	for _, entry := range result.Overlaps {
		found[*entry.Branch] = entry.Overlap
	}
	return found
}

func TestOverlap(t *testing.T) {
	for _, version := range []string{"git-2.34.1", "git-2.56.0"} {
		t.Run(version, func(t *testing.T) {
			useGit(t, version)
			const middle = "1\n2\n3\n4\n5\n6\n7\n8\n"
			text := func(first, last string) string { return first + "\n" + middle + last + "\n" }
			f := setup(t)
			f.commit("More", files{
				"apart": text("apart", "z"), "same": "s\n", "old": text("old", "z"), "deleted": "d\n",
				"union": "u\n", ".gitattributes": "union merge=union",
			})
			one := f.worktree("one")
			f.commit("Main", files{"a.txt": "main\n"})
			two := f.another().worktree("two")
			f.worktree("idle")

			one.git("mv", "old", "renamed")
			one.remove("deleted")
			one.commit("One", files{"apart": text("one", "z"), "same": "one\n", "a.txt": "one\n", "union": "u\n1\n"})
			one.write(files{"new file": "one", "large": strings.Repeat("x", 5<<20)})
			two.write(files{
				"apart": text("apart", "two"), "same": "two\n", "old": text("old", "two"), "deleted": "two\n",
				"new file": "two", "large": "two", "union": "u\n2\n", "b.txt": "only two",
			})
			f.write(files{"apart": text("apart", "person")})

			before := fileTimes(t, filepath.Join(f.dir, ".git"))
			equal(t, one.overlapsOf(), map[string]overlap.Overlap{
				"main": {Files: []string{"a.txt", "apart"}, Conflicts: []string{"a.txt"}},
				"two": {
					Files:     []string{"apart", "deleted", "large", "new file", "old", "same", "union"},
					Conflicts: []string{"deleted", "large", "new file", "same"},
				},
			})
			equal(t, f.overlapsOf()["two"].Conflicts, []string{"apart"})
			equal(t, fileTimes(t, filepath.Join(f.dir, ".git")), before)

			f.SetProfile(sdk.ProfileCode)
			sdktest.Contains(t, f.OK("git_overlap", args{"working_dir": "one"}).Text,
				f.dir+" [main]\n  conflict  a.txt\n  merges    apart\n")
			equal(t, f.OK("git_overlap", args{"working_dir": "idle"}).Text, "No overlap. Other checkouts compared: 3")
		})
	}
}

func fileTimes(t *testing.T, dir string) map[string]int64 {
	times := map[string]int64{}
	sdktest.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			times[path] = info.ModTime().UnixNano()
		}
		return err
	}))
	return times
}

func TestSharedCommitsAreNoOverlap(t *testing.T) {
	f := setup(t)
	base := f.worktree("base")
	base.commit("Base", files{"a.txt": "base\n"})
	f.OK("git_worktree_add", args{"name": "top", "branch": "top", "base_branch": "base"})
	equal(t, len(base.overlapsOf()), 0)
}

func TestWorktreesCommand(t *testing.T) {
	gate := filepath.Join(sdktest.TempDir(t), "gate")
	f := checked(t, "until test -f '"+gate+"'; do sleep 0.01; done")
	f.worktree("live").commit("Live", files{"a.txt": "live\n"})
	stopped := f.another()
	stopped.worktree("stopped").write(files{"a.txt": "stopped\n", "odd\x1b[2J": ""})
	stopped.Stop()
	f.git("worktree", "add", "-q", "--detach", ".worktrees/unowned")
	f.OK("git_land", args{"working_dir": "live", "background": true})

	out, _, exit := f.Command("worktrees")
	equal(t, exit, 0)
	sdktest.Contains(t, out,
		"/live [live] +1 -1\n  owner: "+f.Wire.GetOwner()+", running\n  committed: a.txt\n  conflicts with stopped: a.txt\n",
		"  owner: "+stopped.Wire.GetOwner()+", stopped\n  uncommitted: a.txt, odd\\x1b[2J\n",
		"/unowned [detached HEAD] +0 -0\n  owner: none\n")
	out, _, _ = f.Command("worktrees", "--json")
	var report reports.Worktrees
	sdktest.Must(t, json.Unmarshal([]byte(out), &report))
	equal(t, []int{len(report.Worktrees), len(report.Queue), len(report.Worktrees[2].Overlaps)}, []int{4, 1, 1})

	sdktest.Must(t, os.WriteFile(gate, nil, 0o644))
	f.OK("git_land", args{"working_dir": "live"})
	_, stderr, _ := f.Command("worktrees", "extra")
	sdktest.Contains(t, stderr, "unexpected argument")
}

func TestWorktreesAsksGitOnlyAboutWhatHasChanged(t *testing.T) {
	f := setup(t)
	one, two := f.worktree("one"), f.worktree("two")
	one.commit("Work", files{"a.txt": "1\n"})
	two.write(files{"a.txt": "2\n"})
	trace := filepath.Join(sdktest.TempDir(t), "trace")
	f.git("config", "filter.count.clean", "echo >> "+trace+"; cat")
	sdktest.WriteFiles(t, f.dir, files{".git/info/attributes": "new filter=count\n"})
	two.write(files{"new": "n\n"})
	look := func() string {
		time.Sleep(60 * time.Millisecond) // a file that has just been written is always read
		out, _, _ := f.Command("worktrees")
		return out
	}
	first := look()
	sdktest.Contains(t, first, "[two] +2 -1", "conflicts with two: a.txt")
	reads := sdktest.ReadFile(t, trace)
	equal(t, []string{look(), sdktest.ReadFile(t, trace)}, []string{first, reads})

	two.write(files{"a.txt": "1\n"})
	sdktest.Contains(t, look(), "overlaps with two: a.txt")
	two.write(files{"new": "\n\n"})
	one.commit("More", files{"new": "other\n"})
	sdktest.Contains(t, look(), "[two] +3 -1", "[one] +2 -1", "conflicts with two: new")
}

func TestDiffCommand(t *testing.T) {
	f := setup(t)
	diff := func(agent fixture) reports.Diff {
		record := agents.Record{Name: agent.Wire.GetOwner(), Project: f.dir, Root: f.dir}
		sdktest.Must(t, agents.Register(f.Session().StateDir, record))
		out, _, _ := f.Command("diff", record.Name, "--json")
		var found reports.Work
		sdktest.Must(t, json.Unmarshal([]byte(out), &found))
		return found.Worktrees[0]
	}
	w := f.worktree("w")
	w.git("mv", "b.txt", "moved.txt")
	w.commit("Work", files{"c.txt": "diff --git a/x b/x\n"})
	f.commit("Others' work", files{"theirs": ""})
	w.remove("a.txt")
	sdktest.Must(t, os.Symlink("c.txt", filepath.Join(w.dir, "a.txt")))
	w.write(files{"new \"one\"": "n\n", "zero": "\x00", ".env": "API_TOKEN=kq83Jd92mXp0Lw71\n"})
	f.write(files{"draft": "d\n"})

	var kinds []string
	found := diff(w)
	for _, file := range found.Files {
		kinds = append(kinds, file.Kind+" "+file.Path)
	}
	equal(
		t,
		kinds,
		[]string{"new .env", "typechange a.txt", "new c.txt", "renamed moved.txt", `new new "one"`, "new zero"},
	)
	equal(t, []any{found.Added, found.Removed, found.Target, found.Files[5].Binary}, []any{4, 1, "main", true})
	sdktest.Contains(t, found.Files[0].Patch, "[masked:API_TOKEN]")
	sdktest.Contains(t, found.Files[4].Patch, "@@\n+n\n")
	equal(t, diff(f.another()).Files[0].Path, "draft")
	_, stderr, _ := f.Command("diff", "nobody")
	sdktest.Contains(t, stderr, "no agent is named")
}
