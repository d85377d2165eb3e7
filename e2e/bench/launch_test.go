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
	reportTimes(what, "filesystem server", 0.05, median(times[0][1:]), median(times[1][1:]))
	reportTimes(what, "git server", 0.15, median(times[0][1:]), median(times[2][1:]))
}

func BenchmarkMemory(b *testing.B) {
	w := corpus(b)
	w.Run(w.Host, "tools") // so that the manifests are cached, as after any first launch
	ours, files, git := w.Serve(), filesystemServer(b, w), gitServer(b, w)
	file := w.Dir + "/fmt/doc.go"
	ours.Tools()
	ours.OK("git_status", nil)
	ours.OK("read_file", rig.Args{"path": file})
	ours.OK("search_files", rig.Args{"query": "ErrDeadlineExceeded"})
	git.OK("git_status", rig.Args{"path": w.Dir})
	files.OK("read_text_file", rig.Args{"path": file})
	files.OK("search_files", rig.Args{"path": w.Dir, "pattern": "**/deadline*"}) // it searches only names
	reportBytes("Memory of all processes after a status, a read and a search", "both npm servers", 0.3,
		resident(b, ours.PID()), resident(b, files.PID())+resident(b, git.PID()))
}
