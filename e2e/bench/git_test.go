package bench

import (
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func BenchmarkGitStatus(b *testing.B) {
	w := corpus(b)
	w.Git("status") // brings the index up to date, which lds never does
	ours, peer := w.Serve(), gitServer(b, w)
	times := medians(151,
		func() { ours.OK("git_status", nil) },
		func() { w.Git("status", "--porcelain=v2", "-z", "--branch", "-uall") },
		func() { peer.OK("git_status", rig.Args{"path": w.Dir}) },
	)
	reportTimes("`git_status`", "bare git", 1.1, times[0], times[1])
	reportTimes("`git_status`", "git server", 1, times[0], times[2])
}

func BenchmarkGitLog(b *testing.B) {
	w := corpus(b)
	ours, peer := w.Serve(), gitServer(b, w)
	log := func(agent *rig.Agent, args rig.Args) func() {
		sdktest.Contains(b, agent.OK("git_log", args), "Commit 29", "Commit 10")
		return func() { agent.OK("git_log", args) }
	}
	compare("`git_log`, 20 commits", "git server", 0.75, 201,
		log(ours, rig.Args{"max_count": 20}), log(peer, rig.Args{"path": w.Dir, "maxCount": 20}))
}
