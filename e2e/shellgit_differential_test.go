//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

var (
	gitCalls = flag.Int("git-calls", 30, "how many calls each form of TestShellGitDoesWhatBashDoes makes")
	gitSeed  = flag.Uint64("git-seed", 1, "the seed of TestShellGitDoesWhatBashDoes")
)

// gitCommands are chosen at random. FILE, BRANCH, TAG and TEXT are replaced.
var gitCommands = strings.Split(`echo TEXT >> FILE
echo TEXT > FILE; git add -A; git commit -m TEXT
echo TEXT > FILE; git add -A; git commit -m TEXT
echo TEXT > FILE; git add -A; git commit -m TEXT
echo TEXT > FILE; git add FILE
echo TEXT > FILE; git add -N FILE
git add -A
git rm -f FILE
git rm --cached FILE
git mv FILE FILE
chmod +x FILE; git add -u
git commit -am TEXT
git commit --amend -m TEXT
git commit -m TEXT FILE
git reset HEAD~
git reset --soft HEAD~
git reset --hard HEAD~
git reset --hard
git restore --staged FILE
git checkout HEAD~ -- FILE
git clean -fd
git switch -c BRANCH
git switch -C BRANCH HEAD~
git switch BRANCH
git switch BRANCH
git switch --detach HEAD~
git branch BRANCH
git branch -D BRANCH
git branch -m BRANCH BRANCH
git branch -f BRANCH HEAD~
git tag -f TAG
git tag -fam TEXT TAG
git tag -d TAG
git stash
git stash -u
git stash pop
git stash apply
git stash drop
git merge BRANCH
git merge --no-ff BRANCH
git merge --squash BRANCH
git merge --abort
git rebase BRANCH
git rebase --apply BRANCH
GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -i HEAD~2
git add -A; git rebase --continue
git rebase --abort
git cherry-pick BRANCH
git cherry-pick --abort
git revert HEAD~
git revert --abort
git bisect start HEAD HEAD~3
git bisect good
git bisect reset
git notes add -fm TEXT
git pack-refs --all
git gc`, "\n")

// printGitState prints all that the two repositories must have alike.
const printGitState = `git symbolic-ref -q HEAD; git rev-parse HEAD; git for-each-ref refs/heads refs/tags refs/notes
git stash list --format='%H %gs'; git ls-files --stage; git status --porcelain=v2
find src -type f -printf '%p %m ' -exec cat {} \; | sort`

// TestShellGitDoesWhatBashDoes runs the same random commands through shell_run and through bash.
func TestShellGitDoesWhatBashDoes(t *testing.T) {
	for i, form := range []struct{ name, backend, git, refs string }{
		{"mounted", "bubblewrap", "", ""},
		{"with no mounts", "landlock", "", ""},
		{"oldest git", "bubblewrap", "git-2.34.1", ""},
		{"newest git and reftable", "bubblewrap", "git-2.56.0", "reftable"},
	} {
		t.Run(form.name, func(t *testing.T) {
			t.Parallel()
			needBubblewrap(t)
			confined, plain := twinWorld(t, form.git, form.refs), twinWorld(t, form.git, "")
			confined.Config("[isolation]\nbackend = '" + form.backend + "'")
			// Landlock lets a program add files at the top of a worktree only.
			if form.backend == "landlock" {
				confined, plain = inNewWorktree(confined), inNewWorktree(plain)
			}
			agent := confined.Serve("--isolate")
			if info := agent.OK("workspace_info", nil); !strings.Contains(info, `"isolation":"`+form.backend+`"`) {
				unavailable(t, form.backend, info)
			}
			random := rand.New(rand.NewPCG(*gitSeed, uint64(i)))
			var history []string
			for call := range *gitCalls {
				command := randomGitCommands(random, call)
				history = append(history, command)
				command = fmt.Sprintf("export GIT_EDITOR=true GIT_AUTHOR_DATE='%d +0000' GIT_COMMITTER_DATE='%[1]d +0000'; %s",
					1700000000+call, command)
				got, want := shell(agent, command), plain.Try(plain.Command("bash", "-c", command))
				gotState, wantState := confined.Run("sh", "-c", printGitState), plain.Run("sh", "-c", printGitState)
				if got.passed() != (want.Exit == 0) || gotState != wantState || strings.Contains(got.Stderr, "lds: ") {
					t.Fatalf("after\n%s\n\nthe shell said\n%s%s\n%s\n\nand bash\n%s%s\n%s",
						strings.Join(history, "\n"), got.Stdout, got.Stderr, gotState, want.Stdout, want.Stderr, wantState)
				}
			}
			confined.Run("sh", "-c", "git fsck --strict --no-dangling")
		})
	}
}

// twinWorld returns a World whose first commit is always the same. git may name another version.
func twinWorld(t *testing.T, git, refFormat string) *rig.World {
	w := rig.New(t)
	if git != "" {
		program, err := filepath.EvalSymlinks(sdktest.Need(t, git))
		w.Must(err)
		w.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	}
	w.Write(map[string]string{"src/a": "a\n", "src/b": "b\n", "src/keep/c": "c\n"})
	format := ""
	if refFormat != "" {
		format = "--ref-format=" + refFormat
	}
	w.Run("sh", "-c", "export GIT_AUTHOR_DATE='1600000000 +0000' GIT_COMMITTER_DATE='1600000000 +0000'; "+
		"git init -q -b main "+format+" && git add -A && git commit -qm First")
	return w
}

func inNewWorktree(w *rig.World) *rig.World {
	w.Git("worktree", "add", "-q", "-b", "work", "../tree")
	return w.In(filepath.Dir(w.Dir) + "/tree")
}

func randomGitCommands(random *rand.Rand, call int) string {
	words := map[string][]string{
		"FILE": {"src/a", "src/b", "src/ü", "'src/d e'"}, "BRANCH": {"one", "two", "x", "x/y"}, "TAG": {"v1", "v2"},
	}
	var commands []string
	for n := range 1 + random.IntN(3) {
		command := strings.ReplaceAll(gitCommands[random.IntN(len(gitCommands))], "TEXT", fmt.Sprintf("text%d.%d", call, n))
		for _, placeholder := range []string{"FILE", "BRANCH", "TAG"} {
			for strings.Contains(command, placeholder) {
				count := 1
				if strings.HasPrefix(command, "echo") {
					count = -1
				}
				command = strings.Replace(command, placeholder, words[placeholder][random.IntN(len(words[placeholder]))], count)
			}
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, "; ")
}
