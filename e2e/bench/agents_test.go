package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
)

const (
	projectFiles = 200
	// cyclesPerRound is shared among the agents of a round.
	cyclesPerRound = 96
	rounds         = 5
)

// smallProject returns a repository of 200 files.
func smallProject(b *testing.B, more map[string]string) *rig.World {
	w := rig.New(b)
	files := map[string]string{}
	for i := range projectFiles {
		files[sourceFile(i)] = strings.Repeat(fmt.Sprintf("line of file %d\n", i), 50)
	}
	w.Write(more)
	w.InitRepo(files)
	return w
}

func sourceFile(i int) string { return fmt.Sprintf("dir%d/file%d.txt", i%10, i) }

// A cycle adds a worktree of that name, edits a file, commits, merges and removes the worktree.
// It returns how long the adding took.
type cycle func(name, file string) time.Duration

// A crew is several workers on one repository.
type crew struct {
	workers []cycle
	// The figures of its rounds, and the number of the next.
	times, adds []time.Duration
	round       int
}

func agentCrew(b *testing.B, size int) *crew {
	w, c := smallProject(b, nil), &crew{}
	for range size {
		a := w.Serve("--plugins", "git,sandbox")
		a.OK("git_status", nil)
		a.OK("read_file", rig.Args{"path": sourceFile(0)})
		call := func(tool string, args rig.Args) {
			if result, err := a.CallTool(context.Background(), tool, args); err != nil || result.IsError {
				b.Errorf("%s: %v %s", tool, err, result.Text())
			}
		}
		c.workers = append(c.workers, func(name, file string) time.Duration {
			began := time.Now()
			call("git_worktree_add", rig.Args{"name": name, "branch": name})
			added := time.Since(began)
			call("write_file", rig.Args{"working_dir": name, "path": file, "content": name})
			call("git_commit", rig.Args{"working_dir": name, "message": name})
			call("git_merge", rig.Args{"branch": name, "into_branch": "main"})
			call("git_worktree_remove", rig.Args{"name": name})
			return added
		})
	}
	return c
}

// scriptCrew runs bare git, one command at a time.
func scriptCrew(b *testing.B, size int) *crew {
	w := smallProject(b, nil)
	var lock sync.Mutex
	git := func(args ...string) {
		lock.Lock()
		defer lock.Unlock()
		if out, err := w.Command("git", args...).CombinedOutput(); err != nil {
			b.Errorf("git %s: %v %s", args, err, out)
		}
	}
	script := func(name, file string) time.Duration {
		dir := filepath.Join(w.Dir, ".worktrees", name)
		git("worktree", "add", "-q", "-b", name, dir)
		if err := os.WriteFile(filepath.Join(dir, file), []byte(name), 0o644); err != nil {
			b.Error(err)
		}
		git("-C", dir, "commit", "-q", "-a", "-m", name)
		git("merge", "-q", "--no-ff", "--no-edit", name)
		git("worktree", "remove", dir)
		return 0
	}
	return &crew{workers: slices.Repeat([]cycle{script}, size)}
}

// work has all workers make their share of a round's cycles at once.
func (c *crew) work() {
	c.round++
	adds := make([][]time.Duration, len(c.workers))
	began := time.Now()
	var working sync.WaitGroup
	for i, worker := range c.workers {
		working.Go(func() {
			for n := range cyclesPerRound / len(c.workers) {
				adds[i] = append(adds[i], worker(fmt.Sprintf("w%d-%d-%d", c.round, i, n), sourceFile(i)))
			}
		})
	}
	working.Wait()
	c.times, c.adds = append(c.times, time.Since(began)), append(c.adds, slices.Concat(adds...)...)
}

func (c *crew) cyclesPerSecond() float64 { return cyclesPerRound / median(c.times).Seconds() }

func BenchmarkManyAgents(b *testing.B) {
	few, many, scripts := agentCrew(b, 8), agentCrew(b, 32), scriptCrew(b, 8)
	for range rounds {
		for _, c := range []*crew{few, many, scripts} {
			c.work()
		}
	}
	// The table's limits are upper ones, so these rows give the time that a cycle takes of the whole.
	perCycle := func(c *crew) float64 { return 1000 / c.cyclesPerSecond() }
	report("Time for each cycle, 32 agents", "8 agents", 1/0.9, "ms", perCycle(many), perCycle(few))
	report("Time for each cycle, 8 agents", "8 scripts under one lock", 1/0.7, "ms", perCycle(few), perCycle(scripts))
	reportTimes("Slowest `git_worktree_add`, 32 agents", "the median", 4, slices.Max(many.adds), median(many.adds))
}
