package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const (
	landers = 6
	// callsPerLanding turns the flag -calls into a number of landings.
	callsPerLanding = 20
	// One landing in killEveryLanding meets a kill.
	killEveryLanding = 3
	// seatCheck fails if two files in seats/ name the same seat. Each agent writes
	// only its own file, so those never conflict, and only the check keeps main whole.
	// It takes long enough for others to queue up behind it.
	seatCheck = `sleep 0.3; test -z "$(cat seats/* | sort | uniq -d)"`
	seats     = landers + 3
	// One landing in conflictEvery also rewrites noticeFile, which all agents share.
	conflictEvery = 3
	noticeFile    = "notice.txt"
	// personsFile is tracked, and a person has an edit to it in the main checkout throughout.
	personsFile = "person.txt"
)

// TestLandingSoak has agents land changes that may conflict or fail together, in batches, while their
// hosts and plugins are killed. Every commit that main ever pointed to must pass the check.
func TestLandingSoak(t *testing.T) {
	w := rig.New(t)
	w.InitRepo(map[string]string{
		".safe-dev.toml": `test = ["sh", "check.sh"]`, "check.sh": seatCheck, "seats/nobody": "",
		personsFile: "", noticeFile: "",
	})
	w.Write(map[string]string{personsFile: "unfinished"})

	agents := make([]*lander, landers)
	var working sync.WaitGroup
	for i := range agents {
		a := &lander{
			t: t, world: w, name: fmt.Sprint("agent", i),
			random: rand.New(rand.NewPCG(*seed, uint64(i))), outcomes: map[string]int{},
		}
		agents[i] = a
		a.launch()
		a.call("git_worktree_add", rig.Args{"name": a.name, "branch": a.name})
	}
	for _, a := range agents {
		working.Go(func() { a.work(max(6, *calls/callsPerLanding/landers)) })
	}
	working.Wait()

	outcomes := map[string]int{}
	var landed []string
	for _, a := range agents {
		a.finish()
		landed = append(landed, a.landed...)
		for outcome, n := range a.outcomes {
			outcomes[outcome] += n
		}
	}
	tips := strings.Fields(w.Git("reflog", "--format=%H", "main"))
	t.Logf("main pointed to %d commits; outcomes: %v", len(tips), outcomes)
	verifyTips(t, w, tips, landed)
	for _, outcome := range []string{"landed in a batch", "checks_failed", "merge_conflict", "called again"} {
		if outcomes[outcome] == 0 {
			t.Errorf("the soak never met the case %q; give it more -calls", outcome)
		}
	}
	sdktest.Equal(t, w.Git("status", "--short"), " M "+personsFile)
	sdktest.Equal(t, sdktest.ReadFile(t, w.Dir, personsFile)+w.Git("show", "main:"+personsFile), "unfinished")
	sdktest.Equal(t, strings.Count(w.Git("worktree", "list"), "\n"), 0)
	sdktest.Equal(t, w.Try(w.Command("git", "fsck", "--no-dangling", "--strict")), rig.Output{})
}

// verifyTips runs the check in a fresh clone of each commit that main has pointed to, newest first.
func verifyTips(t *testing.T, w *rig.World, tips, landed []string) {
	for i, tip := range tips {
		clone := w.In(sdktest.TempDir(t))
		clone.Git("clone", "-q", "--no-checkout", w.Dir, ".")
		clone.Git("checkout", "-q", tip)
		if clone.Try(clone.Command("sh", "check.sh")).Exit != 0 {
			t.Errorf("main pointed to %s, which fails its check", tip)
		}
		if i > 0 && clone.Try(clone.Command("git", "merge-base", "--is-ancestor", tip, tips[i-1])).Exit != 0 {
			t.Errorf("main went from %s to %s, which lacks it", tip, tips[i-1])
		}
	}
	for _, sha := range landed {
		if !slices.Contains(tips, sha) {
			t.Errorf("the landing %s was acknowledged, and main never pointed to it", sha)
		}
	}
}

// A lander is an agent with a worktree, a branch and a file in seats/, all of its name.
type lander struct {
	t        *testing.T
	world    *rig.World
	name     string
	random   *rand.Rand
	host     *client.Client
	landed   []string
	outcomes map[string]int
	// took is how long its last undisturbed landing took. A kill comes at any time within that.
	took time.Duration
}

func (a *lander) launch() {
	var err error
	a.host, err = client.Start(a.t.Context(), a.world.Command(a.world.Host, "--plugins", "git,sandbox,recipe"))
	if err != nil {
		panic(err)
	}
}

func (a *lander) work(landings int) {
	for i := 0; i < landings && !a.t.Failed(); i++ {
		if a.random.IntN(conflictEvery) == 0 {
			a.call("read_file", rig.Args{"working_dir": a.name, "path": noticeFile})
			a.call("write_file", rig.Args{"working_dir": a.name, "path": noticeFile, "content": fmt.Sprint(a.name, i)})
		}
		a.takeSeat(fmt.Sprint("seat ", a.random.IntN(seats)))
		strategy := []string{"merge", "merge", "squash", "rebase"}[a.random.IntN(4)]
		// After a kill, an agent does what it is told: it calls again.
		for a.land(rig.Args{"working_dir": a.name, "strategy": strategy}, a.random.IntN(killEveryLanding) == 0) {
			a.outcomes["called again"]++
		}
	}
}

func (a *lander) takeSeat(seat string) {
	a.call("write_file", rig.Args{"working_dir": a.name, "path": "seats/" + a.name, "content": seat + "\n"})
	a.call("git_commit", rig.Args{"working_dir": a.name, "message": seat}, "nothing_to_commit")
}

// land lands the agent's commits, and reports whether a kill may have kept it from an answer.
func (a *lander) land(args rig.Args, withKill bool) (cutOff bool) {
	killed := make(chan string, 1)
	if withKill {
		a.planKill(killed)
	} else {
		close(killed)
	}
	began := time.Now()
	result, err := a.callOnce("git_land", args)
	victim := <-killed
	if victim == "" {
		a.took = time.Since(began)
	} else {
		a.outcomes["killed "+victim]++
	}

	var reply struct{ State, SHA string }
	_ = json.Unmarshal(result.Structured, &reply)
	code := result.Code()
	// That is the answer when a new process of the recipe plugin finds the check that a killed one has left.
	lostItsCheck := code == "cancelled" && strings.Contains(result.Text(), "was interrupted before it had a verdict")
	switch {
	case errors.Is(err, client.ErrGone) && victim == "host", strings.HasPrefix(code, "plugin_"), lostItsCheck:
		cutOff = true
		time.Sleep(100 * time.Millisecond)
	case err == nil && code == "":
		a.outcomes[reply.State]++
		a.landed = append(a.landed, reply.SHA)
		if strings.Contains(result.Text(), "in one batch") {
			a.outcomes["landed in a batch"]++
		}
	case code == "checks_failed", code == "merge_conflict":
		a.outcomes[code]++
	default:
		a.t.Errorf("%s: git_land %v, with %q killed: %v %s", a.name, args, victim, err, result.Text())
	}
	if victim == "host" {
		a.launch()
		a.call("git_session_release", rig.Args{"name": a.name})
	}
	if result.Code() == "merge_conflict" {
		a.call("git_reset", rig.Args{"working_dir": a.name, "mode": "hard", "target": "main"})
	}
	return cutOff
}

// planKill kills the host or a plugin a moment from now, and then sends which.
func (a *lander) planKill(killed chan<- string) {
	victim := []string{"host", "git", "git", "recipe"}[a.random.IntN(4)]
	// The end of a landing, where it has its turn, matters more than its wait in the queue.
	fraction := max(a.random.Float64(), a.random.Float64())
	pid, err := a.host.PluginPID(victim)
	time.AfterFunc(time.Duration(fraction*float64(a.took)), func() {
		defer close(killed)
		if victim == "host" {
			a.host.Kill()
			killed <- victim
		} else if err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed <- victim
		}
	})
}

// finish shows that the agent can still land and clean up, with no help from a shell.
func (a *lander) finish() {
	a.call("git_reset", rig.Args{"working_dir": a.name, "mode": "hard", "target": "main"})
	a.takeSeat(a.name + " stands")
	a.call("git_land", rig.Args{"working_dir": a.name, "cleanup": true})
	sdktest.Equal(a.t, a.world.Git("show", "main:seats/"+a.name), a.name+" stands")
	a.world.Must(a.host.Close())
}

// call makes a call that must succeed, or fail with one of the expected codes. It waits for a plugin to restart.
func (a *lander) call(tool string, args rig.Args, expected ...string) {
	result, err := a.callOnce(tool, args)
	deadline := time.Now().Add(time.Minute)
	for strings.HasPrefix(result.Code(), "plugin_") && time.Now().Before(deadline) {
		time.Sleep(100 * time.Millisecond)
		result, err = a.callOnce(tool, args)
	}
	if err != nil || result.IsError && !slices.Contains(expected, result.Code()) {
		a.t.Errorf("%s: %s %v: %v %s", a.name, tool, args, err, result.Text())
	}
}

func (a *lander) callOnce(tool string, args rig.Args) (client.Result, error) {
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*time.Minute)
	defer cancel()
	return a.host.CallTool(ctx, tool, args)
}
