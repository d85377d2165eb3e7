package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// BenchmarkConsole has 32 agents in worktrees. One has made 10,000 steps, and has a diff of 500 files.
func BenchmarkConsole(b *testing.B) {
	w := smallProject(b, nil)
	var all []*rig.Agent
	for i := range 32 {
		a := w.Serve()
		commitInWorktree(a, fmt.Sprint("agent", i), fmt.Sprint("file", i))
		all = append(all, a)
	}
	busy := all[0]
	write := func(path, content string) {
		busy.OK("write_file", rig.Args{"working_dir": "agent0", "path": path, "content": content})
	}
	for step := range 10_000 {
		function := fmt.Sprintf("// Step is one of many.\nfunc Step() string {\n\treturn \"%d\"\n}\n", step)
		write(fmt.Sprintf("pkg%d/file%d.go", step%20, step%500), "package many\n\n"+strings.Repeat(function, 5))
	}
	var listed struct{ Agents []struct{ Name string } }
	w.Must(json.Unmarshal([]byte(w.Run(w.Host, "agents", "--json")), &listed))
	name := listed.Agents[0].Name

	c := w.UI("--no-open")
	page := func(path, want string) func() {
		return func() { sdktest.Contains(b, c.Get(path), want) }
	}
	command := func(args ...string) func() { return func() { w.Run(w.Host, args...) } }
	// A pause lets the command that the last page set off end, so that it slows neither side.
	compareApart := func(what, peer string, ours, theirs func()) {
		pause := func() { time.Sleep(time.Second) }
		times := medians(5, ours, pause, theirs)
		reportTimes(what, peer, noLimit, times[0], times[2])
	}
	compareApart("`lds ui`: the first screen, with 32 agents", "`lds agents`", page("", name), command("agents"))
	compareApart("`lds ui`: a timeline of 10,000 steps", "`lds log`", page("agents/"+name, "Undo…"), command("log"))
	compareApart("`lds ui`: a review of 500 files", "`lds diff`",
		page("agents/"+name+"/review", "501 files"), command("diff", name))

	shows := func(path string, change func(turn int) (want string)) time.Duration {
		open := follow(b, c, path)
		defer open.close()
		var times []time.Duration
		for turn := range 7 {
			time.Sleep(2 * time.Second)
			want := change(turn)
			began := time.Now()
			open.await(want)
			times = append(times, time.Since(began))
		}
		return median(times)
	}
	reportTimes("`lds ui`: until a request shows", "a second", 1, shows("", func(turn int) string {
		host := fmt.Sprintf("host%d.test", turn)
		all[1].OK("session_request", rig.Args{"host": host})
		return host
	}), time.Second)
	reportTimes("`lds ui`: until an edit shows on the first screen", "a second", 1, shows("", func(turn int) string {
		write(fmt.Sprint("new", turn), "x")
		return fmt.Sprint(501+turn, " files not committed")
	}), time.Second)
	reportTimes(
		"`lds ui`: until an edit shows in the review",
		"a second",
		1,
		shows("agents/"+name+"/review", func(turn int) string {
			write("new0", fmt.Sprint("edit", turn))
			return fmt.Sprint("edit", turn)
		}),
		time.Second,
	)

	open := follow(b, c, "")
	defer open.close()
	const idle = time.Minute
	time.Sleep(5 * time.Second)
	before := processorTime(b, c.Cmd.Process.Pid)
	time.Sleep(idle)
	reportTimes("`lds ui`: processor time with an idle page open", "the time that passed", 0.01,
		processorTime(b, c.Cmd.Process.Pid)-before, idle)
}

// An openPage asks for a page again and again, as its script does.
type openPage struct {
	b      *testing.B
	close  func()
	mu     sync.Mutex
	latest string
}

func follow(b *testing.B, c *rig.Console, path string) *openPage {
	ctx, cancel := context.WithCancel(b.Context())
	var following sync.WaitGroup
	open := &openPage{b: b, close: func() { cancel(); following.Wait() }}
	req := c.Request(http.MethodGet, c.Base+path, nil)
	following.Go(func() {
		for {
			response, err := c.Client.Do(req.Clone(ctx))
			if err != nil {
				return
			}
			body, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			if version := response.Header.Get("Lds-Version"); version != "" {
				req.Header.Set("Lds-Version", version)
				open.mu.Lock()
				open.latest = string(body)
				open.mu.Unlock()
			}
		}
	})
	return open
}

func (p *openPage) await(text string) {
	sdktest.Eventually(p.b, "the page to show "+text, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return strings.Contains(p.latest, text)
	})
}

// processorTime returns what a process has used, with its children that have ended.
func processorTime(b *testing.B, pid int) (total time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Skip("processor time is read from Linux's /proc")
	}
	const tick = 10 * time.Millisecond
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[11:15] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * tick
	}
	return total
}
