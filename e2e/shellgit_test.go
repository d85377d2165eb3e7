//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// A gitShell is an agent that has the confined shell in a repository, and the person beside it.
type gitShell struct {
	*rig.World
	t     *testing.T
	agent *rig.Agent
}

func newGitShell(t *testing.T, files map[string]string) gitShell {
	all := map[string]string{"src/a": "a\n", "src/b": "b\n"}
	maps.Copy(all, files)
	w := confinedWorld(t, all)
	return gitShell{World: w, t: t}.start()
}

// start returns the same place with a new agent.
func (g gitShell) start() gitShell {
	g.agent = g.Serve("--isolate")
	return g
}

// inWorktree gives the agent a worktree, on a branch of the same name, and moves its session there.
func (g gitShell) inWorktree(name string) gitShell {
	path := filepath.Join(g.Dir, ".worktrees", name)
	g.agent.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
	g.agent.OK("session_start", rig.Args{"root": path})
	g.World = g.In(path)
	return g
}

// run returns what a command prints, which must work with no word from lds.
func (g gitShell) run(command string) string {
	g.t.Helper()
	result := shell(g.agent, command)
	if !result.passed() || strings.Contains(result.Stderr, "lds: ") {
		g.t.Fatalf("%s:\n%s%s", command, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// refused runs a command that must fail, with a line from lds that has all of words.
func (g gitShell) refused(command string, words ...string) string {
	g.t.Helper()
	result := shell(g.agent, command)
	if result.passed() {
		g.t.Errorf("%s should fail:\n%s%s", command, result.Stdout, result.Stderr)
	}
	sdktest.Contains(g.t, result.Stderr, append(words, "lds: ")...)
	return result.Stderr
}

// remarked runs a command that must work, with a line from lds that has all of words.
func (g gitShell) remarked(command string, words ...string) {
	g.t.Helper()
	result := shell(g.agent, command)
	if !result.passed() {
		g.t.Fatalf("%s:\n%s%s", command, result.Stdout, result.Stderr)
	}
	sdktest.Contains(g.t, result.Stderr, append(words, "lds: ")...)
}

// sees checks what a person's git prints.
func (g gitShell) sees(want string, args ...string) {
	g.t.Helper()
	equal(g.t, "git "+strings.Join(args, " "), g.Git(args...), want)
}

func (g gitShell) subjects(want string, revisions ...string) {
	g.t.Helper()
	equal(
		g.t,
		"the log",
		strings.ReplaceAll(g.Git(append([]string{"log", "--format=%s"}, revisions...)...), "\n", ", "),
		want,
	)
}

// commit commits a file as the person.
func (g gitShell) commit(name, text string) {
	g.Write(map[string]string{name: text})
	g.Git("add", "--", name)
	g.Git("commit", "-qm", "Person's "+filepath.Base(name), "--", name)
}

func (g gitShell) hook(name, script string) {
	path := filepath.Join(g.Git("rev-parse", "--path-format=absolute", "--git-common-dir"), "hooks", name)
	g.Must(os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755))
}

func (g gitShell) isSound() {
	g.t.Helper()
	equal(g.t, "git fsck", g.Try(g.Command("git", "fsck", "--strict", "--no-dangling")), rig.Output{})
}

func TestShellGitIsSharedWithAPersonAndTheTools(t *testing.T) {
	g := newGitShell(t, nil)
	g.run("echo more >> src/a && git commit -qam Mine && git tag -am One v1 && echo new > src/c && git add src/c")
	g.subjects("Mine, First commit")
	g.sees("A  src/c", "status", "--short")
	g.sees("commit: Mine", "reflog", "-1", "--format=%gs")
	sdktest.Contains(t, g.agent.OK("git_status", nil), "src/c")

	g.commit("src/b", "theirs\n")
	g.agent.OK("git_commit", rig.Args{"message": "By the tool"})
	equal(
		t,
		"the agent's view",
		g.run("git status --short; git log -2 --format=%s; git describe --abbrev=0"),
		"By the tool\nPerson's b\nv1",
	)

	equal(
		t,
		"the stashed tree",
		g.run("echo wrong > src/a; git stash -q; cat src/a; git stash pop -q; cat src/a"),
		"a\nmore\nwrong",
	)
	g.run("git switch -qc topic && git branch -u main && git stash -q")
	g.sees("topic", "branch", "--show-current")
	g.sees("main", "rev-parse", "--abbrev-ref", "@{upstream}")
	sdktest.Contains(t, g.Git("stash", "list"), "WIP on topic")
	g.run("git switch -q - && git stash drop -q && git branch -qD topic && git tag -d v1 && git gc -q")
	g.sees("refs/heads/main", "for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags", "refs/stash")
	g.remarked("git config alias.st status", "alias.st", "only to your own commands")
	g.run("git st")
	equal(t, "the real config", strings.Contains(sdktest.ReadFile(t, g.Dir, ".git/config"), "alias"), false)
	g.isSound()
}

func TestShellGitInTheBackground(t *testing.T) {
	g := newGitShell(t, nil)
	g.agent.OK(
		"shell_run",
		rig.Args{"background": true, "command": "git commit -q --allow-empty -m Early; echo x >> src/a; " +
			"git stash -q; until git log -1 --format=%s | grep -q Person; do sleep 0.05; done; git tag seen; sleep 600"},
	)
	sdktest.Eventually(t, "the stash", func() bool { return g.Git("stash", "list") != "" })
	g.commit("src/b", "theirs\n")
	sdktest.Eventually(t, "the tag", func() bool { return g.Git("tag") == "seen" })
	g.run("git commit -q --allow-empty -m Beside")
	g.subjects("Beside, Person's b, Early, First commit")
}

func TestShellGitOperationsGoOnOverCalls(t *testing.T) {
	g := newGitShell(t, nil)
	main := g
	g = g.inWorktree("w")
	main.commit("src/a", "theirs\n")
	g.run("echo mine > src/a; git commit -qam One; echo mine > src/b; git commit -qam Two")
	g.run("! git rebase -x 'touch src/ran' main")
	sdktest.Contains(t, g.Git("status"), "rebase in progress")
	todo := sdktest.ReadFile(t, main.Dir, ".git/worktrees/w/rebase-merge/git-rebase-todo")
	equal(t, "a person's git would run the command", strings.Contains("\n"+todo, "\nexec"), false)
	g.run("echo both > src/a; git add src/a")
	g.run("GIT_EDITOR=true git rebase --continue && rm src/ran")
	g.subjects("Two, One, Person's a, First commit")
	g.sees("", "status", "--short")

	g.run("git bisect start HEAD HEAD~3")
	sdktest.Contains(t, g.run("git bisect run grep -qv both src/a"), "first bad commit", "One")
	g.run("git bisect reset")
	g.sees("w", "branch", "--show-current")

	// The tools take up what the shell has begun, and the reverse.
	main.commit("src/b", "theirs\n")
	g.run("! git merge main")
	g.agent.OK("git_abort", nil)
	g.sees("", "status", "--short")
	g.agent.Call("git_merge", rig.Args{"branch": "main"})
	g.run("echo both > src/b; git commit -qam Merged")
	g.subjects("Merged, Two, One, Person's a, First commit", "--first-parent")
	g.isSound()
}

func TestShellGitLeavesWhatIsNotTheAgents(t *testing.T) {
	main := newGitShell(t, nil)
	main.Git("branch", "persons")
	main.Git("tag", "v1")
	main.Write(map[string]string{"src/a": "unfinished"})
	main.Git("stash", "-q")
	main.commit("src/b", "second\n")
	other := main.start().inWorktree("other")
	other.run("git commit -q --allow-empty -m Others")
	g := main.inWorktree("w")
	g.run("git commit -q --allow-empty -m Mine")
	before := main.Git("for-each-ref", "refs/heads", "refs/tags", "refs/stash", "refs/remotes", "refs/replace")

	// The private hook refuses at once, and the merge whatever gets past that.
	sdktest.Contains(t, g.refused("git update-ref refs/heads/main HEAD && echo it went on >&2", "git_land"), "aborted")
	g.refused("git update-ref refs/heads/other HEAD", "another agent")
	const unhooked = "git -c core.hooksPath=/dev/null "
	stray := "$(git commit-tree -p HEAD -m Stray HEAD^{tree})"
	said := g.refused(unhooked+"update-ref refs/heads/main "+stray, "main was not moved", "kept as refs/lds/saved/")
	equal(
		t,
		"the kept commit",
		g.run("git log -1 --format=%s "+strings.TrimSpace(said[strings.Index(said, "refs/lds/"):])),
		"Stray",
	)
	g.refused(unhooked+"update-ref -d refs/heads/other", "another agent")
	g.refused("git branch -D persons", "not yours")
	g.refused("git branch -f persons $(git commit-tree -m Root HEAD^{tree})", "not yours")
	g.refused("git tag -f v1", "not yours")
	g.refused("git tag main", "same name")
	g.refused("git stash clear", "not yours")
	g.refused("git symbolic-ref HEAD refs/heads/main", "cannot be checked out")
	g.run("git replace HEAD~1 HEAD~2")
	g.refused(`rm -rf "$(git rev-parse --git-common-dir)"/*`, "damaged")
	shell(g.agent, "git reflog expire --expire=now --all; git gc -q --prune=now")
	main.sees(before, "for-each-ref", "refs/heads", "refs/tags", "refs/stash", "refs/remotes", "refs/replace")
	g.sees("w", "branch", "--show-current")
	main.isSound()
}

func TestShellGitPlantsNothing(t *testing.T) {
	g := newGitShell(t, map[string]string{".vscode/tasks.json": "{}\n"})
	planted := filepath.Join(g.Home, "planted")
	script := "printf '#!/bin/sh\\ntouch " + planted + "\\n' > "
	shell(g.agent, script+".git/hooks/post-commit; chmod +x .git/hooks/post-commit; cp .git/hooks/post-commit src/evil; "+
		"git config core.fsmonitor $PWD/src/evil; echo /tmp > .git/commondir; rm .git/commondir")
	g.Git("status")
	g.Git("commit", "-q", "--allow-empty", "-m", "The person's")
	shell(g.agent, "git config --unset core.fsmonitor; rm .git/hooks/post-commit")

	// A repository that is staged runs its config on a person's git status.
	shell(g.agent, "git init -q nested && cd nested && git commit -q --allow-empty -m One && "+
		"git config core.fsmonitor $OLDPWD/src/evil && cd .. && git -c core.fsmonitor= add nested")
	g.Git("status")
	_, err := os.Stat(planted)
	equal(t, "nothing has run outside", os.IsNotExist(err), true)
	g.run("git rm -qf --cached nested")

	tip := g.Git("rev-parse", "HEAD")
	const stage = "git update-index --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.vscode/tasks.json"
	g.refused(stage, "was not staged", "protected")
	inFolder := strings.NewReplacer("--cacheinfo", "--add --cacheinfo", ".vscode/tasks.json", ".claude/hooks/a/b.sh")
	g.refused(inFolder.Replace(stage)+" && git commit -qm Evil", "main was not moved", "was not staged")
	g.refused(stage+" && git commit -qm Evil", "main was not moved", "protected")
	g.refused(stage+" && git reset -q --soft $(git commit-tree -p HEAD -p HEAD~ -m Evil $(git write-tree))", "protected")
	g.refused("export GIT_INDEX_FILE=/tmp/index; git read-tree HEAD; git update-index --add --cacheinfo "+
		"100644,$(git rev-parse :src/a),.gia/x; sed s,.gia/x,.git/x, /tmp/index > .git/new; mv .git/new .git/index",
		"never write")
	g.refused("echo "+strings.Repeat("1", 40)+" > .git/refs/heads/hollow", "missing")
	g.refused("tree=$(printf '100644 blob %040d\\tlost\\n' 1 | git mktree --missing) && "+
		"git commit-tree -p HEAD -m Lost $( (git ls-tree HEAD; printf '040000 tree %s\\tzone\\n' $tree) | git mktree) "+
		"> /tmp/tip && cp /tmp/tip .git/refs/heads/holed", "missing")
	g.refused("mkfifo .git/HEAD.new && mv .git/HEAD.new .git/HEAD", "damaged")
	g.run("ln -sf " + g.Dir + "/src/a .git/logs/HEAD")
	g.sees(tip, "rev-parse", "HEAD")
	g.sees("", "diff", "HEAD", "--stat")
	g.sees("", "diff", "--cached", "--stat")

	// The person's own change to a protected file can be committed.
	g.commit(".vscode/tasks.json", "[]\n")
	g.Write(map[string]string{".vscode/tasks.json": "[1]\n"})
	g.run("git commit -qam Theirs")
	equal(t, "a file that a link led to", sdktest.ReadFile(t, g.Dir, "src/a"), "a\n")
	g.isSound()
}

func TestShellGitLeavesAPersonsOperation(t *testing.T) {
	g := newGitShell(t, nil)
	g.Git("switch", "-qc", "side")
	g.commit("src/a", "side\n")
	g.Git("switch", "-q", "main")
	g.commit("src/a", "main\n")
	g.Try(g.Command("git", "merge", "side"))
	g.refused("git commit -qam Mine", "a person began")
	g.sees("UU src/a", "status", "--short")
	g.Git("merge", "--abort")

	// A person is writing a commit message.
	g.Write(map[string]string{".git/index.lock": ""})
	g.refused("echo mine > src/b; git commit -qam Later", "index.lock")
	g.Must(os.Remove(g.Dir + "/.git/index.lock"))
	g.run("true")
	g.subjects("Later, Person's a, First commit")
	g.sees("", "status", "--short")
}

func TestShellGitAndHiddenFiles(t *testing.T) {
	w := confinedWorld(t, map[string]string{"src/a": "a\n", "keys/deploy.pem": "secret\n"})
	w.Config("[files]\nhide = ['*.pem']")
	g := gitShell{World: w, t: t}.start()
	g.run("echo more >> src/a; git stash -q; git stash pop -q; git add -A; git commit -qm Mine")
	g.sees("src/a", "show", "--format=", "--name-only")
	g.sees("H keys/deploy.pem\nH src/a", "ls-files", "-t")
}

func TestShellGitAcrossAProtectedFile(t *testing.T) {
	const name = ".vscode/tasks.json"
	g := newGitShell(t, map[string]string{name: "old\n"})
	g.Git("branch", "behind")
	g.Git("switch", "-qc", "strangers")
	g.commit(name, "strange\n")
	g.Git("switch", "-q", "main")
	g.commit(".envrc", "later\n")
	g.commit(name, "new\n")
	has := func(want string) {
		t.Helper()
		equal(t, name, sdktest.ReadFile(t, g.Dir, name), want)
		g.sees("", "status", "--short")
	}
	const carried = "lds has written"
	g.remarked("git switch -q behind", carried)
	has("old\n")
	g.run("echo mine > src/a; git commit -qam Mine")
	for _, command := range []string{
		"git rebase -q main && echo more >> src/b && git commit -qam More",
		"git merge -q --no-edit main", "git reset -q --hard main",
	} {
		from := g.Git("rev-parse", "HEAD")
		g.remarked(command, carried)
		has("new\n")
		g.sees("", "diff", "main", "HEAD", "--", name)
		g.remarked("git reset -q --hard "+from, carried)
		has("old\n")
	}
	g.remarked("git switch -q main", carried)
	equal(t, "a file that has come", sdktest.ReadFile(t, g.Dir, ".envrc"), "later\n")

	// By its path, git is not helped, and says that all went well.
	g.remarked("$(git --exec-path)/git checkout -q HEAD~", carried)
	has("old\n")
	g.remarked("git switch -q main", carried)
	g.refused("git switch -q strangers", "lds allow")
	equal(t, name, sdktest.ReadFile(t, g.Dir, name), "new\n")
	shell(g.agent, "git switch -q main")
	has("new\n")

	// A person's own edit is neither hidden from the agent, nor replaced.
	g.Write(map[string]string{name: "edited\n"})
	equal(t, "the agent's view", g.run("git status --short"), "M "+name)
	equal(t, "the switch", shell(g.agent, "git switch -q behind").passed(), false)
	equal(t, name, sdktest.ReadFile(t, g.Dir, name), "edited\n")
}

func TestUndoingAShellCommandPutsGitBack(t *testing.T) {
	g := newGitShell(t, nil)
	stepOf := func(command string) string {
		return rig.Get[struct {
			ID string `json:"snapshot_id"`
		}](g.agent, "shell_run", rig.Args{"command": command}).ID
	}
	undo := func(command string) {
		t.Helper()
		state := func() string {
			return g.Run(
				"sh",
				"-c",
				"git status; git for-each-ref refs/heads refs/tags; git stash list; git ls-files -s; cat src/*",
			)
		}
		before := state()
		step := stepOf(command)
		equal(t, command+" changes something", state() != before, true)
		g.agent.OK("sandbox_rollback", rig.Args{"snapshot_id": step})
		equal(t, "after undoing "+command, state(), before)
		equal(t, "the agent's view", g.run("git status --short"), strings.TrimSpace(g.Git("status", "--short")))
	}
	g.run("for n in 1 2 3; do echo $n > src/a; git commit -qam $n; done; git switch -qc side HEAD~2; echo side > src/a; " +
		"git commit -qam Side; git switch -q main; echo stashed > src/b; git stash -q")
	undo("git merge side")
	g.run("echo staged > src/c; git add src/c; echo loose >> src/c")
	for _, command := range []string{
		"git reset -q --hard HEAD~3", "git commit -qm Mine", "git stash -qu",
		"git stash drop", "git switch -qc new; git tag v1",
		"git branch -D side", "git switch -q --detach",
	} {
		undo(command)
	}

	equal(t, "lds undo", g.LDS("undo", stepOf("git reset -q --hard HEAD~3")).Exit, 0)
	g.subjects("3, 2, 1, First commit")
	g.isSound()
}

func TestHooksCanStage(t *testing.T) {
	main := newGitShell(t, nil)
	main.hook("pre-commit", "echo hooked >> src/b; git add src/b; touch ~/escaped")
	main.hook("commit-msg", `echo Checked >> "$1"`)
	check := func(g gitShell) {
		t.Helper()
		g.sees("src/a\nsrc/b", "show", "--format=", "--name-only")
		sdktest.Contains(t, g.Git("log", "-1", "--format=%B"), "Checked")
		g.sees("", "status", "--short")
	}
	for _, g := range []gitShell{main, main.start().inWorktree("w")} {
		g.run("echo more >> src/a; git commit -qam Shell")
		check(g)
		g.run("echo more >> src/a")
		g.agent.OK("git_commit", rig.Args{"message": "Tool"})
		check(g)
	}
	_, err := os.Stat(main.Home + "/escaped")
	equal(t, "the hook was confined", os.IsNotExist(err), true)

	main.run(
		`printf '#!/bin/sh\necho Installed >> "$1"' > .git/hooks/commit-msg; echo more >> src/a; git commit -qam Shell`,
	)
	sdktest.Contains(t, main.Git("log", "-1", "--format=%B"), "Installed")
	main.run("echo more >> src/a")
	main.agent.OK("git_commit", rig.Args{"message": "Tool"})
	sdktest.Contains(t, main.Git("log", "-1", "--format=%B"), "Installed")
	sdktest.Contains(t, sdktest.ReadFile(t, main.Dir, ".git/hooks/commit-msg"), "Checked")
}

func TestAnAgentStartsAProject(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	g := gitShell{World: rig.New(t), t: t}
	g.agent = g.Serve("--isolate", "--root", g.Dir)
	g.run("git init -q -b trunk && echo a > a && git add a && git commit -qm One && git config core.pager evil && " +
		"git remote add origin https://example.invalid/x.git")
	g.subjects("One", "trunk")
	g.sees("", "status", "--short")
	sdktest.Contains(t, g.Git("remote", "-v"), "example.invalid")
	equal(t, "the real config has the pager", strings.Contains(g.Git("config", "--list"), "evil"), false)
	g.run("echo b >> a; git commit -qam Two")
	g.subjects("Two, One")
	g.refused("git fetch", "lds allow", "your credentials")

	g.run("git clone -q . copy && git -C copy commit -q --allow-empty -m Three")
	g.run("cd copy; git commit -q --allow-empty -m Four")
	clone := gitShell{World: g.In(g.Dir + "/copy"), t: t}
	clone.subjects("Four, Three, Two, One")
	clone.isSound()

	g.remarked(
		"git worktree add -q tree -b topic && cd tree && echo c > c && git add c && git commit -qm Five",
		"working_dir",
	)
	g.agent.OK("shell_run", rig.Args{"command": "git commit -q --allow-empty -m Six", "working_dir": "tree"})
	g.subjects("Six, Five, Two, One", "topic")
	g.sees("", "-C", "tree", "status", "--short")
	g.refused("git worktree add -q --detach /usr/beside", "only inside this checkout")
	g.run("git worktree add -q --detach /tmp/old HEAD~")
	g.run("git -C /tmp/old log -1 && git worktree remove /tmp/old")
	g.isSound()
}

// Only a recorder that listens can take a new .git away. The person's git would obey one that stays.
func TestANewRepositoryThatStaysAsTheAgentMadeItIsReported(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T, *rig.World){
		"with no plugin that records": func(t *testing.T, w *rig.World) {
			w.Host = fixture(t, "lds")
			for _, plugin := range []string{"isolate", "shell", "git"} {
				putPlugin(w, plugin, rig.Bin("lds-plugin-"+plugin))
			}
		},
		"with a bwrap that is setuid": func(t *testing.T, w *rig.World) {
			dir := sdktest.TempDir(t)
			w.Run("install", "-m", "4755", sdktest.Need(t, "bwrap"), dir)
			w.Setenv("PATH", dir+":"+os.Getenv("PATH"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gitShell{World: confinedWorld(t, nil), t: t}
			prepare(t, g.World)
			g.start().remarked("git init -q inner && git -C inner config core.pager evil", `"inner/.git"`, "should check it")
			g.sees("evil", "-C", "inner", "config", "core.pager")
		})
	}
}

func TestShellGitStoresNoSecondCopyOfUnchangedFiles(t *testing.T) {
	many := map[string]string{}
	for i := range 150 {
		many[fmt.Sprint("many/", i)] = fmt.Sprintln(i)
	}
	g := newGitShell(t, many)
	lost := g.Git("rev-parse", ":many/7")
	g.Git("gc", "-q")
	g.Run("sh", "-c", "touch -d 2001-01-01 many/*") // as when the checkout is copied
	g.run("echo more >> src/a && git commit -qam Mine")
	sdktest.Contains(t, g.Git("count-objects"), "4 objects") // the commit, two trees and a file
	g.isSound()

	// What the repository has lost is stored again, as git would.
	g.Run("sh", "-c", "mv .git/objects/pack/*.pack all && rm -f .git/objects/pack/* && git unpack-objects -q < all")
	g.Run("rm", "-f", "all", ".git/objects/"+lost[:2]+"/"+lost[2:])
	g.Run("sh", "-c", "touch -d 2002-01-01 many/*")
	g.run("git add many")
	g.isSound()
}

func TestShellGitInSubmodules(t *testing.T) {
	g := newGitShell(t, map[string]string{".gitignore": "sources/"})
	for _, name := range []string{"old", "new"} {
		source := g.In(g.Dir + "/sources/" + name)
		g.Must(os.MkdirAll(source.Dir, 0o755))
		source.InitRepo(map[string]string{name: name})
	}
	const add = "git -c protocol.file.allow=always submodule -q add "
	g.Run("sh", "-c", add+"$PWD/sources/old lib/old && git commit -qm Old")
	g.run("cd lib/old; echo more >> old; git commit -qam Inner; cd ../..; git commit -qam Outer")
	g.subjects("Outer, Old, First commit")
	g.sees("Inner", "-C", "lib/old", "log", "-1", "--format=%s")
	g.run("git checkout -q HEAD~ && git submodule -q update")
	g.sees("", "status", "--short")

	// The pause lets lds merge while the new submodule is only the agent's.
	g.run("git switch -q main && git submodule -q update && " + add +
		"$PWD/sources/new lib/new && git commit -qm New && sleep 1")
	g.run("git -C lib/new commit -q --allow-empty -m Inner")
	g.sees("Inner", "-C", "lib/new", "log", "-1", "--format=%s")
	g.sees(" M lib/new", "status", "--short")
	g.In(g.Dir+"/lib/new").Git("fsck", "--strict")

	// This one borrows the objects of a repository that the run was lent.
	g.run("git init -q made && git -C made commit -q --allow-empty -m Made")
	g.run(add + "$PWD/made lib/made")
	g.sees("Made", "-C", "lib/made", "log", "-1", "--format=%s")
}

func TestAnEarlierRunCannotWriteToANewRepository(t *testing.T) {
	g := newGitShell(t, nil)
	const waitAndPlant = "echo ready; until test -e go; do sleep 0.05; done; " +
		"echo '[core] pager = evil' >> new/.git/config; echo tried"
	earlier := rig.Get[shellRun](g.agent, "shell_run", rig.Args{"command": waitAndPlant, "wait_for": "ready"})
	g.run("git init -q new")
	g.run("touch go")
	g.agent.OK("shell_logs", rig.Args{"task_id": earlier.ID, "wait_for": "tried"})
	equal(
		t,
		"the real config has the pager",
		strings.Contains(sdktest.ReadFile(t, g.Dir, "new/.git/config"), "evil"),
		false,
	)
}

func TestShellGitBelowTheTopOfANewRepository(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	w := rig.New(t)
	w.Git("init", "-q", "-b", "main", "--object-format=sha256")
	w.Write(map[string]string{"app/a": "a\n", "other/b": "b\n"})
	g := gitShell{World: w, t: t, agent: w.Serve("--isolate", "--root", w.Dir+"/app")}
	g.run("git add . && git commit -qm One && echo more >> a && git stash -q")
	g.subjects("One")
	g.sees("?? other/", "status", "--short")
	w.Git("gc", "-q", "--prune=now")
	g.run("git stash pop -q && git commit -qam Two")
	g.subjects("Two, One")
	g.isSound()
}

func TestShellGitMeetsAProjectsFirstProtectedFile(t *testing.T) {
	g := newGitShell(t, nil)
	g.Git("branch", "behind")
	g.commit(".vscode/tasks.json", "{}\n")
	g.commit("src/b", "second\n")
	g.Git("switch", "-q", "behind")
	g.remarked("echo mine > src/a && git commit -qam Mine && git rebase -q main", "lds has written")
	g.subjects("Mine, Person's b, Person's tasks.json, First commit")
	equal(t, "the file", sdktest.ReadFile(t, g.Dir, ".vscode/tasks.json"), "{}\n")
	g.sees("", "status", "--short")
}

func TestShellGitMakesCheckoutsThatHaveProtectedFiles(t *testing.T) {
	g := newGitShell(t, map[string]string{".envrc": "env\n", ".claude/hooks/a/b.sh": "hook\n", ".gitignore": "/new*"})
	g.remarked(
		"git clone -q . new.tmp && mv new.tmp new && test -z \"$(git -C new status --short)\"",
		"new/.envrc",
		"removed",
	)
	clone := gitShell{World: g.In(g.Dir + "/new"), t: t}
	equal(t, "the clone's files", clone.Run("sh", "-c", "find . -name .git -prune -o -type f -print | sort"),
		"./.gitignore\n./src/a\n./src/b")
	g.run("cd new && echo more >> src/a && git commit -qam More")
	clone.sees("src/a", "show", "--format=", "--name-only")
	// The history of a repository that the agent has made vouches for nothing.
	g.run("cd new && git switch -q --detach $(git commit-tree -m Empty $(git mktree </dev/null))")
	g.refused("git -C new switch -q main", "lds allow")

	made := rig.Get[shellRun](g.agent, "shell_run", rig.Args{"command": "git worktree add -q new-tree -b topic"})
	equal(t, "the worktree is made", made.passed() && !strings.Contains(made.Stderr, "should check"), true)
	equal(t, "its files", g.Run("cat", "new-tree/.envrc", "new-tree/.claude/hooks/a/b.sh"), "env\nhook")
	g.sees("", "-C", "new-tree", "status", "--short")

	// Only a checkout's own protected files are let be, and only in a folder that was empty.
	g.refused("git init -q src && touch src/.envrc", "no command can make")
	g.refused("git init -q .vscode && touch .vscode/tasks.json", "no command can make")
}

func TestAnAgentClonesAtTheTopOfAnEmptyProject(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	w := rig.New(t)
	source := gitShell{World: w.In(filepath.Join(w.Home, "source")), t: t}
	source.InitRepo(map[string]string{".envrc": "env\n", ".claude/hooks/a.sh": "hook\n", "src/a": "a\n"})
	source.Git("switch", "-qc", "topic")
	source.commit(".vscode/tasks.json", "{}\n")
	source.commit("src/b", "b\n")
	source.Git("switch", "-qc", "linked")
	source.Run("sh", "-c", "ln -s src .cursor && git add .cursor && git commit -qm Link")
	source.Git("switch", "-q", "main")
	w.Config("[isolation]\nread = ['" + source.Dir + "']\n")
	g := gitShell{World: w, t: t, agent: w.Serve("--isolate", "--root", w.Dir)}

	g.run("mkdir $TMPDIR/all && git -C $TMPDIR/all clone -q " + source.Dir + " . && test -f $TMPDIR/all/.envrc")
	g.refused("git clone -b linked "+source.Dir+" .", `".cursor" is protected`, "it was removed")
	equal(t, "what a failed clone leaves", g.Run("ls", "-A"), "")
	g.remarked("git clone "+source.Dir+" . -q && git switch -q topic", `".envrc" is protected`, "without it")
	sdktest.Contains(t, g.LDS("log", "--all").Stdout, `    lds: ".envrc" is protected`)
	equal(t, "the clone's files", g.Run("sh", "-c", "find . -name .git -prune -o -type f -print | sort"),
		"./src/a\n./src/b")
	g.sees("", "status", "--short")
	g.run("echo more >> src/a && git add -A && git commit -qm More")
	g.sees("src/a", "show", "--format=", "--name-only")
	g.isSound()
}

func TestARefusedMergeOrResetLeavesTheFilesAsTheyWere(t *testing.T) {
	main := newGitShell(t, nil)
	main.commit("src/b", "second\n")
	main.withOrigin()
	main.Write(map[string]string{"src/a": "unsaved\n"})
	for _, mode := range []string{"--keep", "--mixed", "--soft"} {
		main.refused("git reset -q "+mode+" HEAD~", "pushed")
		equal(t, "the status after "+mode, main.run("git status --short"), "M src/a")
		main.sees("", "diff", "--cached", "--stat")
	}

	main.Config("[git]\nreview = true")
	main = main.start()
	main.inWorktree("w").run("echo new > src/c && git add src/c && git commit -qm Work")
	main.agent.OK("session_start", rig.Args{"root": main.Dir})
	for _, mode := range []string{"--ff-only", "--no-ff --no-edit"} {
		main.refused("git merge -q "+mode+" w", "git_land")
		main.sees(" M src/a", "status", "--short")
		main.run("! git rev-parse -q --verify MERGE_HEAD")
	}
	main.refused("git commit -qam Mine", "git_land", "your commit is")
	equal(t, "the file of a refused commit", sdktest.ReadFile(t, main.Dir, "src/a"), "unsaved\n")
	main.refused("git -c core.hooksPath=/dev/null merge -q w", "git_land", "still staged")
}

func TestAnAgentThatExitsDuringARunKeepsItsCommit(t *testing.T) {
	g := newGitShell(t, nil)
	g.agent.OK(
		"shell_run",
		rig.Args{"command": "git commit -q --allow-empty -m Last; echo go; sleep 600", "wait_for": "go"},
	)
	g.Must(g.agent.Close())
	g.subjects("Last, First commit")
	if log := g.LDS("log").Stdout; !strings.Contains(log, "interrupted") || strings.Contains(log, "refused") {
		t.Errorf("the log should have the run's end, and no refusal:\n%s", log)
	}
}

func TestARunsCommitIsKeptAndUndoneThoughTheGitPluginIsKilled(t *testing.T) {
	g := newGitShell(t, map[string]string{".gitignore": "started\nkilled\n"})
	before := g.Git("rev-parse", "HEAD")
	var call sync.WaitGroup
	call.Go(func() {
		const command = "touch started; until test -e killed; do sleep 0.02; done; echo new > src/a; git commit -qam mine"
		_, _ = g.agent.CallTool(t.Context(), "shell_run", rig.Args{"command": command})
	})
	sdktest.Eventually(t, "the command", func() bool {
		_, err := os.Stat(filepath.Join(g.Dir, "started"))
		return err == nil
	})
	g.agent.KillPlugin("git")
	g.Write(map[string]string{"killed": ""})
	call.Wait()
	g.sees("mine", "log", "-1", "--format=%s")
	g.Run(g.Host, "undo", "last")
	g.sees(before, "rev-parse", "HEAD")
	g.sees("", "status", "--porcelain")
}

func TestAGitPluginThatIsKilledAsItMovesABranchLosesNothing(t *testing.T) {
	w := confinedWorld(t, map[string]string{"a": "a\n", ".gitignore": "killed\n"})
	git := sdktest.Need(t, "git")
	// This git ends the plugin that starts it, once, just after the real branch has moved.
	bin := filepath.Join(w.Home, "bin")
	w.Must(os.Mkdir(bin, 0o755))
	script := fmt.Sprintf(`#!/bin/sh
%q "$@" || exit
case "$*" in *update-ref*--stdin) ! mkdir %q 2>/dev/null || kill -9 $PPID ;; esac
`, git, filepath.Join(w.Dir, "killed"))
	w.Must(os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o755))
	w.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	g := gitShell{World: w, t: t}.start()
	before := g.Git("rev-parse", "HEAD")

	g.run("echo 1 > a; git commit -qam one; until test -e killed; do sleep 0.02; done; echo 2 > a; git commit -qam two")
	g.sees("two\none", "log", "-2", "--format=%s")
	g.Run(g.Host, "undo", "last")
	g.sees(before, "rev-parse", "HEAD")
	g.sees("", "status", "--porcelain")
}

func TestARunThatAnEarlierAgentLeftIsRecordedAfterTheNextOne(t *testing.T) {
	g := newGitShell(t, nil)
	g.agent.OK("shell_run", rig.Args{"command": "echo new > src/a; echo up; sleep 300", "wait_for": "up"})
	g.Must(g.agent.Close())
	g.start().run("true")
	sdktest.Eventually(t, "the run's folder to go", func() bool {
		left, err := os.ReadDir(filepath.Join(g.Home, ".local/state/lds/sandbox/runs"))
		return err == nil && len(left) == 0
	})
	sdktest.Contains(t, g.Run(g.Host, "undo", "--brief"), "modified src/a")
}
