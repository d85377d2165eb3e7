package bench

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
)

// checkTime is how long the check of BenchmarkBatches takes.
const checkTime = 3 * time.Second

// commitInWorktree has the agent add a worktree, and commit one file there.
func commitInWorktree(a *rig.Agent, name, file string) {
	a.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
	a.OK("write_file", rig.Args{"working_dir": name, "path": file, "content": name})
	a.OK("git_commit", rig.Args{"working_dir": name, "message": name})
}

func BenchmarkLand(b *testing.B) {
	const turns = 31
	checked := smallProject(b, map[string]string{".safe-dev.toml": `test = ["true"]`}).Serve()
	unchecked := smallProject(b, nil).Serve()
	var lands, merges []time.Duration
	for turn := range turns {
		name := fmt.Sprint("work", turn)
		timed := func(a *rig.Agent, tool string, args rig.Args) time.Duration {
			commitInWorktree(a, name, name)
			defer a.OK("git_worktree_remove", rig.Args{"name": name})
			began := time.Now()
			a.OK(tool, args)
			return time.Since(began)
		}
		lands = append(lands, timed(checked, "git_land", rig.Args{"working_dir": name}))
		merges = append(merges, timed(unchecked, "git_merge", rig.Args{"branch": name, "into_branch": "main"}))
	}
	reportTimes(
		"`git_land`, with a check that does nothing",
		"`git_merge`, with no checks",
		3,
		median(lands),
		median(merges),
	)
}

func BenchmarkBatches(b *testing.B) {
	for _, row := range []struct {
		what        string
		agents, red int
		target      float64
	}{
		{"16 agents land at once, all green", 16, -1, 0.3},
		{"The same, one red", 16, 10, 0.7},
		{"32 agents land at once, all green", 32, -1, 0.2},
	} {
		inTurn := time.Duration(row.agents) * checkTime
		reportTimes(row.what, "checking each in turn", row.target, landAtOnce(b, row.agents, row.red), inTurn)
	}
}

// landAtOnce returns how long it takes until each agent has its verdict. The work of agent number red fails the check.
func landAtOnce(b *testing.B, count, red int) time.Duration {
	check := fmt.Sprintf(`test = ["sh", "-c", "sleep %g; test ! -e red"]`, checkTime.Seconds())
	w := smallProject(b, map[string]string{".safe-dev.toml": check})
	var landings []func()
	for i := range count {
		a, name := w.Serve(), fmt.Sprint("agent", i)
		defer func() { _ = a.Close() }()
		file, want := name, ""
		if i == red {
			file, want = "red", "checks_failed"
		}
		commitInWorktree(a, name, file)
		landings = append(landings, func() {
			result, err := a.CallTool(context.Background(), "git_land", rig.Args{"working_dir": name})
			if err != nil || result.Code() != want {
				b.Errorf("%s: %v %s", name, err, result.Text())
			}
		})
	}
	began := time.Now()
	var landing sync.WaitGroup
	for _, land := range landings {
		landing.Go(land)
	}
	landing.Wait()
	took := time.Since(began)
	if landed := w.Git("rev-list", "--count", "--merges", "main"); landed != fmt.Sprint(count-min(1, red+1)) {
		b.Errorf("%s of %d agents have landed", landed, count)
	}
	return took
}
