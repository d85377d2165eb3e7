package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// checked returns an agent in a project whose tests are script.
func checked(t *testing.T, script string) fixture {
	f := setup(t)
	f.commit("Checks", files{checksFile: "test"})
	f.stubScript("test", script)
	return f
}

func (f fixture) failLand(a args, code string) sdktest.Reply {
	f.t.Helper()
	a["working_dir"] = f.dir
	before := f.git("for-each-ref")
	reply := f.Fail("git_land", a, code)
	equal(f.t, f.git("for-each-ref"), before)
	equal(f.t, strings.Contains(f.git("worktree", "list"), ".landing"), false)
	return reply
}

func TestLandStrategies(t *testing.T) {
	for strategy, want := range map[string]string{
		"merge":  "Merge branch 'w' into main\nMain",
		"squash": "One\nMain",
		"rebase": "Two\nOne",
	} {
		t.Run(strategy, func(t *testing.T) {
			f := checked(t, "test -f c.txt -a -f main.txt")
			w := f.worktree("w")
			w.commit("One", files{"c.txt": "1\n"})
			tip := w.commit("Two", files{"c.txt": "2\n"})
			before := f.commit("Main", files{"main.txt": ""})

			got := get[landResult](w, "git_land", args{"strategy": strategy})
			equal(t, []string{got.State, got.PreviousSHA, got.SHA}, []string{"landed", before, f.git("rev-parse", "main")})
			equal(t, len(got.Checks), 1)
			equal(t, f.git("log", "--first-parent", "-2", "--format=%s"), want)
			equal(t, f.read("c.txt"), "2\n")
			f.wantStatus()
			sdktest.Contains(t, f.git("for-each-ref", "--contains", tip), "refs/")
			equal(t, get[landResult](w, "git_land", args{"strategy": strategy}).State, "already_landed")

			// More work on the same lines does not conflict with what has landed.
			w.commit("Three", files{"c.txt": "3\n"})
			equal(t, get[landResult](w, "git_land", args{"strategy": strategy, "cleanup": true}).CleanedUp, true)
			equal(t, f.read("c.txt"), "3\n")
			equal(t, f.git("branch", "--format=%(refname:short)"), "main")
			equal(t, strings.Count(f.git("worktree", "list"), "\n"), 0)
			f.git("fsck")
		})
	}
}

func TestChangesThatFailTogetherNeverBothLand(t *testing.T) {
	const script = "if test -f one -a -f two; then echo both are here; exit 1; fi"
	f := checked(t, script)
	codes := map[string]int{}
	var mu sync.Mutex
	var landings sync.WaitGroup
	for _, name := range []string{"one", "two"} {
		agent := f.another()
		agent.stubScript("test", script)
		w := agent.worktree(name)
		w.commit(name, files{name: ""})
		landings.Go(func() {
			reply := agent.Call("git_land", args{"working_dir": name})
			mu.Lock()
			defer mu.Unlock()
			codes[reply.Code]++
			if reply.Code != "" {
				sdktest.Contains(t, reply.Details, "both are here")
			}
		})
	}
	landings.Wait()
	equal(t, codes, map[string]int{"": 1, "checks_failed": 1})
}

func TestLandChecksOnlyWhatIsCommitted(t *testing.T) {
	f := checked(t, "test -f needed; status=$?; touch needed; exit $status")
	w := f.worktree("w")
	w.write(files{"needed": ""})
	w.failLand(args{}, "uncommitted_changes")
	w.git("commit", "-q", "--allow-empty", "-m", "Forgot a file")
	w.failLand(args{}, "checks_failed")
	w.failLand(args{}, "checks_failed") // nor does what the last run left count

	w.commit("The file", nil)
	w.write(files{"later": ""})
	got := get[landResult](w, "git_land", args{"cleanup": true})
	equal(t, got.CleanedUp, false)
	sdktest.Contains(t, strings.Join(got.Notes, "\n"), "Not landed, since not committed: later", "cleanup was not done")
	w.wantStatus("?? later")
}

func TestLandConflictIsResolvedInTheWorktree(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Ours", files{"a.txt": "ours\n"})
	f.commit("Theirs", files{"a.txt": "theirs\n"})
	for _, strategy := range []string{"rebase", "squash", "merge"} {
		sdktest.Contains(t, w.failLand(args{"strategy": strategy}, "merge_conflict").Details, `"files":["a.txt"]`)
		f.wantStatus()
		w.wantStatus()
	}
	f.Fail("git_merge", args{"branch": "main", "into_branch": "w", "on_conflict": "keep"}, "merge_conflict")
	w.failLand(args{}, "merge_in_progress")
	w.write(files{"a.txt": "both\n"})
	f.OK("git_commit", args{"working_dir": "w", "message": "Resolve"})
	get[landResult](w, "git_land", args{})
	equal(t, f.read("a.txt"), "both\n")
}

func TestLandByRebaseDropsNothingOfAMerge(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	f.commit("Main", files{"main.txt": ""})
	w.git("merge", "-q", "--no-commit", "main")
	w.commit("Merge, with a fix", files{"fix.txt": ""})
	sdktest.Contains(t, w.failLand(args{"strategy": "rebase"}, "invalid_argument").Text, "merge commits")
}

func TestLandLeavesAPersonsFiles(t *testing.T) {
	f := checked(t, "grep -qx b b.txt")
	w := f.worktree("w")
	w.commit("Work", files{"a.txt": "landed\n", "new.txt": "landed\n"})
	for _, path := range []string{"a.txt", "new.txt"} {
		f.write(files{path: "mine"})
		sdktest.Contains(t, w.failLand(args{}, "uncommitted_changes").Text, path, "leave them as they are")
		equal(t, f.read(path), "mine")
		f.git("stash", "-q", "-u")
	}
	f.write(files{"b.txt": "edited", "staged": "", "untracked": ""})
	f.git("add", "staged")
	get[landResult](w, "git_land", args{})
	f.wantStatus(" M b.txt", "A  staged", "?? untracked")
	equal(t, f.git("diff", "--name-only", "HEAD^", "HEAD"), "a.txt\nnew.txt")
}

func TestLandSavesWhatACleanFilterStrips(t *testing.T) {
	f := checked(t, "true")
	f.git("config", "filter.strip.clean", "sed /^output/d")
	f.commit("Filter", files{".gitattributes": "*.txt filter=strip\n"})
	w := f.worktree("w")
	w.commit("Work", files{"a.txt": "landed\n"})
	f.commit("Main", files{"b.txt": "main\n"})
	f.write(files{"a.txt": "a\noutput of a person\n"})
	f.git("add", "a.txt")
	w.write(files{"b.txt": "b\noutput of the agent\n"})
	w.git("add", "b.txt")

	notes := strings.Join(get[landResult](w, "git_land", args{"strategy": "squash"}).Notes, "\n")
	equal(t, f.read("a.txt")+w.read("b.txt"), "landed\nmain\n")
	var saved strings.Builder
	for _, ref := range regexp.MustCompile(`refs/lds/saved/\S+`).FindAllString(notes, -1) {
		saved.WriteString(f.git("show", ref+":a.txt", ref+":b.txt"))
	}
	sdktest.Contains(t, saved.String(), "output of a person", "output of the agent")
}

func TestABranchThatCannotFollowItsSquashStaysWhole(t *testing.T) {
	f := checked(t, "true")
	f.commit("Filter", files{".gitattributes": "b.txt filter=broken\n"})
	w := f.worktree("w")
	tip := w.commit("Work", files{"c.txt": "c\n"})
	f.commit("Main", files{"a.txt": "main\n", "b.txt": "main\n"})
	f.breakFilter()
	f.git("config", "filter.broken.smudge", `test "${PWD##*/}" != w && cat`)

	got := get[landResult](w, "git_land", args{"strategy": "squash"})
	sdktest.Contains(t, strings.Join(got.Notes, "\n"), "keeps its original commits")
	equal(t, w.git("rev-parse", "HEAD"), tip)
	equal(t, w.read("a.txt")+w.read("b.txt"), "a\nb\n")
	w.wantStatus()
}

func TestLandStartsAgainWhenTheTargetMoves(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	commit := "cd '" + f.dir + "' && echo >> log && git add log && git commit -qm Meanwhile"
	f.stubScript("test", commit)
	f.Fail("git_land", args{"working_dir": "w"}, "target_moved")
	equal(t, exists(f.dir, "c.txt"), false)

	f.write(files{"person.txt": ""})
	f.git("add", "person.txt")
	f.stubScript("test", "test -f person.txt || { "+commit+"; }")
	get[landResult](w, "git_land", args{})
	equal(t, f.git("log", "--first-parent", "-2", "--format=%s"), "Merge branch 'w' into main\nMeanwhile")
}

func TestLandOnABranchThatIsNotCheckedOut(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	w.failLand(args{"into_branch": "nowhere"}, "not_found")
	f.git("-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "-q", "-i", "HEAD^")
	w.failLand(args{"into_branch": "main"}, "operation_in_progress")
	f.git("rebase", "--abort")
	f.git("switch", "-q", "--detach")
	w.failLand(args{}, "invalid_argument")

	f.git("switch", "-q", "-c", "other")
	get[landResult](w, "git_land", args{"into_branch": "main"})
	f.git("cat-file", "-e", "main:c.txt")
	equal(t, exists(f.dir, "c.txt"), false)
}

func TestLandKeepsToItsOwner(t *testing.T) {
	f := checked(t, "true")
	f.worktree("w").commit("Work", files{"c.txt": ""})
	other := f.another()
	other.worktree("x").commit("Work", files{"x.txt": ""})
	other.Fail("git_land", args{"working_dir": "w"}, "not_owned")
	other.Fail("git_land", args{"working_dir": "x", "into_branch": "w"}, "not_owned")
	f.Fail("git_land", nil, "invalid_argument")
}

func TestLandWithoutChecks(t *testing.T) {
	f := setup(t)
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	sdktest.Contains(t, f.OK("git_land", args{"working_dir": "w"}).Text, `"checks":[]`, "No checks ran")

	// A check that is configured and does not run is no pass.
	w.commit("More", files{"d.txt": ""})
	f.stubScript("test", "true")
	f.commit("Checks", files{checksFile: "test\nlint"})
	w.failLand(args{}, "checks_unavailable")
	f.commit("Broken", files{checksFile: "test\nlnit"})
	sdktest.Contains(t, w.failLand(args{}, "invalid_config").Text, "lnit is not known")
}

func TestLandKeepsOnlyDependenciesWarm(t *testing.T) {
	f := setup(t)
	f.commit("Checks", files{
		checksFile: "setup\ntest", ".gitignore": ".env\nnode_modules\ndist\n", ".worktreeinclude": ".env",
	})
	f.write(files{".env": "one"})
	f.stubScript("setup", "mkdir -p node_modules; echo again >> node_modules/installs; echo changed > a.txt")
	w := f.worktree("w")
	w.git("restore", ".")
	installs := func(n string) string { return "test $(wc -l < node_modules/installs) = " + n }
	for i, script := range []string{
		"grep -qx one .env && grep -qx a a.txt && mkdir dist && touch dist/out && echo x > .env && " + installs("1"),
		"test ! -e dist && grep -qx one .env && " + installs("2"),
		installs("1"), // what is declared has changed
		"grep -qx changed .env",
	} {
		work := files{"step": strconv.Itoa(i)}
		switch i {
		case 2:
			work["package.json"] = "{}"
		case 3:
			f.write(files{".env": "changed"})
		}
		f.stubScript("test", script)
		w.commit("Work", work)
		get[landResult](w, "git_land", args{})
	}
}

func TestWorkThatBreaksSetupDoesNotLand(t *testing.T) {
	f := checked(t, "true")
	f.commit("Setup", files{checksFile: "setup\ntest"})
	f.stubScript("setup", "test ! -f broken")
	w := f.worktree("w")
	w.commit("Work", files{"broken": ""})
	sdktest.Contains(t, w.failLand(args{}, "checks_failed").Text, "setup failed on the commits of w")

	// A setup that cannot work here at all, as without the network, is nobody's fault.
	f.stubScript("setup", "echo offline; false")
	f.commit("Main", files{"main.txt": ""})
	sdktest.Contains(t, strings.Join(get[landResult](w, "git_land", args{}).Notes, ""), "as it does on main", "offline")
}

func TestLandSurvivesASetupThatRemovesGit(t *testing.T) {
	f := checked(t, "true")
	f.commit("Setup", files{checksFile: "setup\ntest"})
	f.stubScript("setup", "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	f.write(files{"a.txt": "a person's edit"})
	f.stubScript("setup", "rm .git")
	w.failLand(args{}, "git_failed")
	f.stubScript("setup", "true")
	get[landResult](w, "git_land", args{})
	equal(t, f.read("a.txt"), "a person's edit")
}

func TestLandRunsHooks(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	hook := filepath.Join(f.dir, ".git/hooks/commit-msg")
	sdktest.Must(t, os.MkdirAll(filepath.Dir(hook), 0o755))
	sdktest.Must(t, os.WriteFile(hook, []byte("#!/bin/sh\necho the hook says no; exit 1"), 0o755))
	for _, strategy := range []string{"merge", "squash"} {
		sdktest.Contains(t, w.failLand(args{"strategy": strategy}, "git_failed").Text, "the hook says no")
	}
	sdktest.Contains(t, w.failLand(args{}, "git_failed").Text, `use strategy "squash"`)
}

func TestLandingsQueueInOrder(t *testing.T) {
	gate := filepath.Join(sdktest.TempDir(t), "gate")
	f := checked(t, "until test -f '"+gate+"'; do sleep 0.01; done; test ! -f bad")
	for i, name := range []string{"first", "bad", "third"} {
		w := f.worktree(name)
		w.commit(name, files{name: ""})
		got := get[landResult](w, "git_land", args{"background": true, "cleanup": true})
		equal(t, []any{got.State, got.Place}, []any{"queued", i + 1})
	}
	equal(t, get[landResult](f, "git_land", args{"working_dir": "third", "background": true}).Place, 3)
	sdktest.Must(t, os.WriteFile(gate, nil, 0o644))

	sdktest.Contains(t, f.OK("git_land", args{"working_dir": "third"}).Text, `"state":"landed"`)
	sdktest.Contains(t, f.OK("git_worktree_list", nil).Text, `"landing":"checks_failed"`)
	f.Fail("git_land", args{"working_dir": "bad"}, "checks_failed")
	sdktest.Contains(t, f.OK("git_land", args{"working_dir": "first"}).Text, `"state":"landed"`, `"cleaned_up":true`)
	equal(t, f.git("log", "--first-parent", "-2", "--format=%s"),
		"Merge branch 'third' into main\nMerge branch 'first' into main")
}

func TestTheResultOfASquashInTheBackgroundIsKept(t *testing.T) {
	f := checked(t, "true")
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	f.commit("Main", files{"main.txt": ""})
	get[landResult](w, "git_land", args{"background": true, "strategy": "squash"})
	sdktest.Eventually(t, "the landing to end", func() bool {
		return strings.Contains(f.OK("git_worktree_list", nil).Text, `"landing":"landed"`)
	})
	equal(t, get[landResult](w, "git_land", args{}).State, "landed")
	equal(t, get[landResult](w, "git_land", args{}).State, "already_landed")
}

func TestLandDuringAPersonsRebaseOfTheTarget(t *testing.T) {
	f := checked(t, "exit 1") // the refusal comes before the checks
	w := f.worktree("w")
	w.commit("Work", files{"c.txt": ""})
	equal(t, f.try("rebase", "--exec=false", "HEAD~1") != nil, true)
	sdktest.Contains(t, w.failLand(args{}, "operation_in_progress").Text, "a person")
	_, result := f.added("late")
	sdktest.Contains(t, strings.Join(result.Notes, "\n"), "middle of a rebase")

	f.git("rebase", "--continue")
	f.stubScript("test", "true")
	equal(t, get[landResult](w, "git_land", args{}).State, "landed")
}

func TestLandKeepsASubmodulesNewCommit(t *testing.T) {
	f := checked(t, "grep -q new dep/l.c")
	dep := f.submodule("dep")
	w := f.worktree("w")
	sha := fixture{f.Host, t, filepath.Join(w.dir, "dep")}.commit("New", files{"l.c": "new\n"})
	w.commit("Move dep", nil)

	got := get[landResult](w, "git_land", args{"cleanup": true})
	equal(t, got.CleanedUp, true)
	sdktest.Contains(t, strings.Join(got.Notes, "\n"), "git submodule update")
	dep.git("gc", "-q", "--prune=now")
	equal(t, dep.git("show", sha+":l.c"), "new")
	equal(t, f.worktree("next").read("dep/l.c"), "new\n")
}

func TestLandNeverRunsTheLastLandingsBytecode(t *testing.T) {
	// Both versions have one size, and get one time, as they do when two landings fall in one second.
	f := checked(t, "touch -t 202001010000 m.py; "+sdktest.Need(t, "python3")+" -E -c 'import m; assert m.V == 1'")
	f.commit("Ignore", files{".gitignore": "__pycache__"})
	w := f.worktree("w")
	w.commit("Good", files{"m.py": "V = 1\n"})
	get[landResult](w, "git_land", args{})
	w.commit("Bad", files{"m.py": "V = 2\n"})
	w.failLand(args{}, "checks_failed")
}
