package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// longHistory is how many commits the second project of BenchmarkShellGit has.
const longHistory = 50_000

func BenchmarkShellGit(b *testing.B) {
	const turns = 41
	source := corpus(b)
	clone := func() *rig.World {
		w := rig.New(b)
		w.Git("clone", "-q", source.Dir, ".")
		return w
	}
	run := func(agent *rig.Agent, command string) func() {
		return func() {
			sdktest.Contains(b, agent.OK("shell_run", rig.Args{"command": command}), `"exit_code":0`)
		}
	}
	const change = "echo hi >> README.vendor"
	const commit = change + " && git commit -qam More"

	for _, history := range []int{0, longHistory} {
		w, bare := clone(), clone()
		addCommits(w, history)
		addCommits(bare, history)
		lent := w.Serve("--isolate", "--plugins", "git,sandbox,shell")
		unlent := clone().Serve("--isolate", "--plugins", "sandbox,shell")
		idle := medians(turns, run(lent, change), run(unlent, change))
		times := medians(turns, run(lent, commit), run(unlent, change), func() { bare.Run("sh", "-c", commit) })
		what := ""
		if history > 0 {
			what = fmt.Sprintf(", after %d commits", history)
		}
		report("What a private git folder adds to a run with no git"+what, "the allowance", 1, "ms",
			(idle[0]-idle[1]).Seconds()*1000, 5)
		reportTimes("`git commit` in the shell, less the shell's own cost"+what, "bare git", 2, times[0]-times[1], times[2])
	}
}

// addCommits adds that many commits, which change nothing, to the branch.
func addCommits(w *rig.World, count int) {
	if count == 0 {
		return
	}
	branch := w.Git("symbolic-ref", "HEAD")
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, "commit %s\ncommitter A <a@example.com> %d +0000\ndata 4\nOld\n", branch, 1_600_000_000+i)
		if i == 0 {
			fmt.Fprintf(&script, "from %s^0\n", branch)
		}
	}
	cmd := w.Command("git", "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(script.String())
	w.Must(cmd.Run())
}
