package bench

import (
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
)

func BenchmarkLaunch(b *testing.B) {
	w := corpus(b)
	servers := []func() *rig.Agent{
		func() *rig.Agent { return w.Serve() },
		func() *rig.Agent { return filesystemServer(b, w) },
		func() *rig.Agent { return gitServer(b, w) },
	}
	times := make([][]time.Duration, len(servers))
	for range 15 {
		for i, start := range servers {
			began := time.Now()
			agent := start()
			agent.Tools()
			times[i] = append(times[i], time.Since(began))
			agent.Kill()
		}
	}
	const what = "Launch to the end of tools/list"
	reportTimes(what, "filesystem server", 0.15, median(times[0][1:]), median(times[1][1:]))
	reportTimes(what, "git server", 0.15, median(times[0][1:]), median(times[2][1:]))
}
