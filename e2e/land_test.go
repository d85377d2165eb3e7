//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// landingWorld returns a project whose tests are the script check.sh.
func landingWorld(t *testing.T, check string) *rig.World {
	t.Parallel()
	w := rig.New(t)
	w.InitRepo(map[string]string{
		".safe-dev.toml": "setup = ['touch', 'installed']\ntest = ['sh', 'check.sh']\nlint = ['test', '!', '-f', 'ugly']",
		"check.sh":       check, ".gitignore": "installed\nconf/\n", ".worktreeinclude": "conf/",
	})
	w.Write(map[string]string{"conf/secret": "the password", "conf/open": "for all"})
	return w
}

// commitInWorktree has the agent add a worktree, and commit a file of the same name there.
func commitInWorktree(a *rig.Agent, name string) {
	a.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
	a.OK("write_file", rig.Args{"working_dir": name, "path": name, "content": name})
	a.OK("git_commit", rig.Args{"working_dir": name, "message": name})
}

func TestLandingRunsTheProjectsChecks(t *testing.T) {
	for name, flags := range map[string][]string{"full": nil, "code": {"--profile", "code", "--isolate"}} {
		t.Run(name, func(t *testing.T) {
			w := landingWorld(t, "test -f installed -a -f conf/open || exit 2\nif test -f bad; then echo it is bad; exit 1; fi")
			if flags != nil {
				needBubblewrap(t)
			}
			a := w.Serve(flags...)
			for _, name := range []string{"good", "bad", "ugly"} {
				commitInWorktree(a, name)
			}
			a.OK("run_tests", rig.Args{"working_dir": "good"})
			for name, want := range map[string]string{"bad": "it is bad", "ugly": "run_lint failed"} {
				sdktest.Contains(t, a.Call("git_land", rig.Args{"working_dir": name}).Text(), "checks_failed", want)
			}
			landed := a.OK("git_land", rig.Args{"working_dir": "good", "cleanup": true})
			sdktest.Contains(t, landed, "run_tests", "run_lint", "1 of 1 targets passed")
			equal(t, "the log", w.Git("log", "--first-parent", "--format=%s"), "Merge branch 'good' into main\nFirst commit")
			equal(t, "the status", w.Git("status", "--short"), "")
		})
	}
}

func TestAWorktreeOutsideTheProjectIsConfinedLikeTheRoot(t *testing.T) {
	w := landingWorld(t, "! grep -s password conf/secret")
	needBubblewrap(t)
	w.Config("[files]\nhide = ['" + w.Dir + "/conf/secret']")
	w.Write(map[string]string{".git/info/exclude": ".claude\n", ".claude/settings.local.json": "{}"})
	a := w.Serve("--profile", "code", "--isolate")
	commitInWorktree(a, "w")
	shell := func(dir, command string) string {
		return a.OK("shell_run", rig.Args{"working_dir": dir, "command": command})
	}
	seen := shell("w", "cat conf/* .claude/*; git log -1 --format=%s; echo x > "+w.Dir+"/escaped; echo made > made")
	sdktest.Contains(t, seen, "for all", "{}w\n")
	read := a.Call("read_file", rig.Args{"working_dir": "w", "path": "conf/secret"}).Text()
	if _, err := os.Stat(filepath.Join(w.Dir, "escaped")); err == nil || strings.Contains(seen+read, "password") {
		t.Errorf("the worktree is not confined:\n%s\n%s", seen, read)
	}
	sdktest.Contains(t, a.OK("read_file", rig.Args{"working_dir": "w", "path": "made"}), "made")
	sdktest.Contains(t, a.OK("git_land", rig.Args{"working_dir": "w"}), "Landed")
}

func TestTheChecksDoNotDependOnTheAgentsTools(t *testing.T) {
	w := landingWorld(t, "! ls bad*")
	for name, flags := range map[string][]string{
		"bad-absent": {"--plugins", "git,sandbox"}, "bad-excluded": {"--exclude-tools", "run_tests"},
		"bad-lean": {"--profile", "lean"},
	} {
		a := w.Serve(flags...)
		commitInWorktree(a, name)
		sdktest.ReadFile(t, w.Dir, ".worktrees", name, "installed")
		sdktest.Contains(t, a.Fail("git_merge", rig.Args{"branch": name, "into_branch": "main"}, "checks_failed"), name)
	}
	equal(t, "the commits of main", w.Git("rev-list", "--count", "main"), "1")
}

func TestAFaultInTheChecksHoldsTheLanding(t *testing.T) {
	w := landingWorld(t, "false")
	a := w.Serve()
	commitInWorktree(a, "w")
	for config, fault := range map[string]string{
		`tests = ["sh", "check.sh"]`:              "did you mean test?",
		"[commands]\ntest = ['sh', 'check.sh']":   "commands is not known",
		`test = ["true", "&&", "sh", "check.sh"]`: "needs a shell",
		`test = ["sh", "-c", "true", "check.sh"]`: "needs a shell",
		`test = "sh check.sh"`:                    "must be a list",
		`test = [`:                                ".safe-dev.toml",
	} {
		w.Write(map[string]string{".safe-dev.toml": config})
		w.Git("commit", "-qam", "Config")
		sdktest.Contains(t, a.Fail("git_land", rig.Args{"working_dir": "w"}, "invalid_config"), fault)
	}
}

func TestWorkCannotPassByTakingTheTestsAway(t *testing.T) {
	w := landingWorld(t, "if test -f moved -o ! -f tested; then echo 'Ran 0 tests in 0.000s'; fi")
	a := w.Serve()
	// A project that has no tests yet can land work.
	for _, name := range []string{"first", "tested"} {
		commitInWorktree(a, name)
		a.OK("git_land", rig.Args{"working_dir": name})
	}
	commitInWorktree(a, "moved")
	sdktest.Contains(t, a.Fail("git_land", rig.Args{"working_dir": "moved"}, "checks_failed"), "No test ran")
}

func TestAnAgentLearnsOfAYesThatItsLandingHasUsed(t *testing.T) {
	w := landingWorld(t, "true")
	w.Config("[git]\nreview = true")
	a := w.Serve()
	commitInWorktree(a, "w")
	a.Fail("git_land", rig.Args{"working_dir": "w"}, "approval_needed")
	id := pending(w)[0].ID
	w.Run(w.Host, "allow", id)
	sdktest.Eventually(t, "the landing", func() bool { return w.Git("ls-tree", "main", "w") != "" })
	sdktest.Contains(t, a.OK("session_request", rig.Args{"id": id, "wait_secs": 5}), "allowed", "call git_land again")
	sdktest.Contains(t, a.OK("git_land", rig.Args{"working_dir": "w"}), `"landed"`)
	equal(t, "the requests", len(pending(w)), 0)
}

func TestChecksShareNothingWithTheAgentsRuns(t *testing.T) {
	python := sdktest.Need(t, "python3")
	connect := python + ` -c 'import socket; socket.create_connection(("127.0.0.1", 3000))'`
	w := landingWorld(t, "test ! -f w || test -f /tmp/left || "+connect)
	needBubblewrap(t)
	a := w.Serve("--isolate")
	commitInWorktree(a, "w")
	server := "touch /tmp/left; " + python + " -um http.server -b 127.0.0.1 3000"
	a.OK("shell_run", rig.Args{"working_dir": "w", "command": server, "wait_for": "Serving"})
	sdktest.Contains(t, a.OK("run_tests", rig.Args{"working_dir": "w"}), "1 of 1 targets passed")
	sdktest.Contains(t, a.Fail("git_land", rig.Args{"working_dir": "w"}, "checks_failed"), "Connection refused")
}

func TestAGoModuleBesideTheProjectBuildsEverywhere(t *testing.T) {
	w := landingWorld(t, "grep -q library ../lib/lib.go")
	w.Config("[isolation]\nread = ['~/src/lib']") // as the root's own runs need
	project := w.In(filepath.Join(w.Home, "src", "app"))
	w.In(filepath.Join(w.Home, "src")).Write(map[string]string{"lib/lib.go": "library"})
	w.Must(os.Rename(w.Dir, project.Dir))
	project.Write(map[string]string{"go.mod": "module app\nreplace lib => ../lib\n"})
	project.Git("add", "go.mod")
	project.Git("commit", "-qm", "Module")
	for _, profile := range []string{"full", "code"} {
		a := project.Serve("--profile", profile)
		commitInWorktree(a, profile)
		a.OK("git_land", rig.Args{"working_dir": profile})
	}
}

func TestAKilledLandingFreesItsPlace(t *testing.T) {
	for _, victim := range []string{"host", "plugin"} {
		t.Run(victim, func(t *testing.T) {
			sleeper := rig.NewSleeper()
			w := landingWorld(t, "if test -f slow; then "+string(sleeper)+"; fi")
			first, second := w.Serve(), w.Serve()
			commitInWorktree(first, "slow")
			commitInWorktree(second, "quick")
			first.OK("git_land", rig.Args{"working_dir": "slow", "background": true})
			sleeper.AwaitStart(t)
			landed := make(chan string, 1)
			go func() {
				var result struct{ StructuredContent struct{ State string } }
				_ = second.Request(t.Context(), "tools/call", rig.Args{
					"name": "git_land", "arguments": rig.Args{"working_dir": "quick"}, "_meta": rig.Args{"progressToken": 1},
				}, &result)
				landed <- result.StructuredContent.State
			}()
			sdktest.Eventually(t, "progress", func() bool { return len(second.Notices("notifications/progress")) > 0 })
			sdktest.Contains(t, string(second.Notices("notifications/progress")[0].Params), "place 2")
			sdktest.Contains(t, w.LDS("landings").Stdout, "1. slow onto main", "2. quick onto main")

			if victim == "host" {
				first.Kill()
			} else {
				first.KillPlugin("git")
			}
			equal(t, "the second landing", <-landed, "landed")
			equal(t, "the log", w.Git("log", "--first-parent", "--format=%s"), "Merge branch 'quick' into main\nFirst commit")
			equal(t, "the checkouts", strings.Count(w.Git("worktree", "list"), "\n")+1, 3)
			equal(t, "the killed agent's worktree", w.Git("-C", ".worktrees/slow", "status", "-sb"), "## slow")
		})
	}
}

func TestALandingKilledAsItsBranchFollowsCanBeCalledAgain(t *testing.T) {
	w := landingWorld(t, "true")
	a := w.Serve()
	commitInWorktree(a, "w")
	w.Write(map[string]string{".gitattributes": "second filter=slow", "first": "1", "second": "2"})
	w.Git("add", ".")
	w.Git("commit", "-qm", "Main")
	sleeper := rig.NewSleeper()
	w.Must(os.Remove(filepath.Join(w.Dir, ".worktrees/w/installed")))
	// Git stops once, in the agent's worktree, after it has written the first file.
	w.Git("config", "filter.slow.smudge", `if [ "${PWD##*/}" = w ] && mkdir installed; then `+string(sleeper)+"; fi; cat")
	landing := rig.Args{"working_dir": ".worktrees/w", "strategy": "squash"}
	a.OK("git_land", rig.Args{"working_dir": "w", "strategy": "squash", "background": true})
	sleeper.AwaitStart(t)
	a.Kill()

	a = w.Serve()
	a.OK("git_adopt", rig.Args{"name": "w"})
	sdktest.Contains(t, a.OK("git_land", landing), "already_landed")
	equal(t, "the worktree", w.Git("-C", ".worktrees/w", "status", "-sb"), "## w")
	equal(t, "its branch", w.Git("rev-parse", "w"), w.Git("rev-parse", "main"))
}

func TestDoctorWarnsOfWorktreesThatTestRunnersWouldFind(t *testing.T) {
	w := landingWorld(t, "true")
	w.Write(map[string]string{"package.json": "{}"})
	// Confined code does not see the worktrees.
	equal(t, "a warning", strings.Contains(w.LDS("doctor").Stdout, "vitest and jest"), false)
	w.Config("[isolation]\nbackend = 'off'")
	sdktest.Contains(t, w.LDS("doctor").Stdout, "vitest and jest")
}

func TestCleanupLeavesAWorktreeInWhichARunIsGoing(t *testing.T) {
	w := landingWorld(t, "true")
	a := w.Serve("--isolate")
	commitInWorktree(a, "w")
	a.OK("shell_run", rig.Args{"working_dir": "w", "command": "sleep 600", "background": true})
	landed := a.OK("git_land", rig.Args{"working_dir": "w", "cleanup": true})
	sdktest.Contains(t, landed, `"state":"landed"`, `"cleaned_up":false`, "(sleep 600) is still going")
	a.Fail("git_worktree_remove", rig.Args{"name": "w", "force": true}, "in_use")
}
