package bench

import (
	"fmt"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

func BenchmarkHTTP(b *testing.B) {
	w := rig.New(b)
	w.InitRepo(map[string]string{"small.txt": "small\n"})
	remote, local := w.ServeHTTP(), w.Serve()
	callers := make([]*rig.Caller, 32)
	for i := range callers {
		callers[i] = remote.Caller(w.Run(w.Host, "auth", "token", "--name", fmt.Sprint(i)))
		callers[i].Open()
	}
	args := rig.Args{"path": "small.txt"}
	read := func(c *rig.Caller) {
		if result, err := c.CallTool("read_file", args); err != nil || result.IsError {
			b.Errorf("%v %s", err, result.Text())
		}
	}
	compare("`read_file` over HTTP", "the same on stdio", 3, 2000, func() { read(callers[0]) },
		func() { local.OK("read_file", args) })

	crowd := func(calls int) int64 {
		var clients sync.WaitGroup
		for _, c := range callers {
			clients.Go(func() {
				for range calls / len(callers) {
					read(c)
				}
			})
		}
		clients.Wait()
		return resident(b, remote.Cmd.Process.Pid)
	}
	warm := crowd(4000)
	reportBytes("Memory after 20,000 calls by 32 clients, none failing", "after warm-up", 1.1, crowd(20000), warm)
}
