//go:build linux

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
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
	// callsPerCommit is how many of -calls one commit through the shell stands for.
	callsPerCommit = 16
	// One commit in killEveryCommit meets a kill.
	killEveryCommit = 3
)

// TestShellGitSoak has agents commit with git in the confined shell, one of them on a person's branch while the
// person commits there too, and kills their hosts and plugins. No commit may be lost, nor the repository damaged.
func TestShellGitSoak(t *testing.T) {
	sdktest.Need(t, "bwrap")
	w := rig.New(t)
	w.InitRepo(map[string]string{".gitignore": "*.made\n"})
	agents := []*committer{{world: w, name: "main"}}
	for _, name := range []string{"one", "two"} {
		w.Git("worktree", "add", "-q", "../"+name)
		agents = append(agents, &committer{world: w.In(filepath.Dir(w.Dir) + "/" + name), name: name})
	}
	var working, person sync.WaitGroup
	for i, a := range agents {
		a.t, a.random, a.outcomes = t, rand.New(rand.NewPCG(*seed, uint64(i))), map[string]int{}
		a.launch()
		working.Go(func() { a.work(max(8, *calls/callsPerCommit/len(agents))) })
	}
	ctx, stop := context.WithCancel(t.Context())
	var persons []string
	person.Go(func() { persons = commitAsAPerson(ctx, w) })
	working.Wait()
	stop()
	person.Wait()

	for _, a := range agents {
		// A new agent keeps what the killed ones have left, and can still commit.
		w.Must(a.host.Close())
		a.launch()
		if !a.commit(a.name+"-last", false) {
			t.Errorf("%s can no longer commit", a.name)
		}
		w.Must(a.host.Close())
		t.Logf("%s: %v", a.name, a.outcomes)
	}
	t.Logf("the person made %d commits", len(persons))
	kept := w.Git("rev-list", "--all")
	agents[0].acknowledged = append(agents[0].acknowledged, persons...)
	for _, a := range agents {
		for id := range strings.FieldsSeq(sdktest.ReadFile(t, a.world.Dir, "commits.made")) {
			if !strings.Contains(kept, id) {
				t.Errorf("%s made the commit %s, which no ref leads to", a.name, id)
			}
		}
		subjects, files := strings.Fields(
			w.Git("log", "--format=%s", a.name),
		), strings.Fields(
			w.Git("ls-tree", "--name-only", a.name),
		)
		for _, name := range a.acknowledged {
			if !slices.Contains(subjects, name) || !slices.Contains(files, name) {
				t.Errorf("the commit %s was acknowledged, and %s lacks it or its file", name, a.name)
			}
		}
		sdktest.Equal(t, a.world.Git("diff", "--cached", "--name-status", "--diff-filter=MD"), "")
	}
	sdktest.Equal(t, w.Run("find", ".git", "-name", "*.lock"), "")
	sdktest.Equal(t, w.Try(w.Command("git", "fsck", "--no-dangling", "--strict")), rig.Output{})
}

// commitAsAPerson commits a new file now and then, and returns their names. Git refuses when another holds its lock.
func commitAsAPerson(ctx context.Context, w *rig.World) (names []string) {
	for i := 0; ctx.Err() == nil; i++ {
		name := fmt.Sprint("person-", i)
		if w.Try(w.Command("sh", "-c", "echo $0 > $0 && git add $0 && git commit -qm $0 $0", name)).Exit == 0 {
			names = append(names, name)
		}
		time.Sleep(700 * time.Millisecond)
	}
	return names
}

// A committer is an agent that is launched in a checkout, which is on the branch of its name.
type committer struct {
	t      *testing.T
	world  *rig.World
	name   string
	random *rand.Rand
	host   *client.Client
	// acknowledged names the commits that worked with no word from lds. Each adds a file of its name.
	acknowledged []string
	outcomes     map[string]int
	// took is how long its last undisturbed commit took. A kill comes at any time within that.
	took time.Duration
}

func (a *committer) launch() {
	var err error
	a.host, err = client.Start(a.t.Context(), a.world.Command(a.world.Host, "--isolate", "--plugins", "git,sandbox,shell"))
	if err != nil {
		panic(err)
	}
}

func (a *committer) work(commits int) {
	for i := 0; i < commits && !a.t.Failed(); i++ {
		a.commit(fmt.Sprint(a.name, "-", i), i > 1 && a.random.IntN(killEveryCommit) == 0)
	}
}

// commit reports whether the commit was acknowledged.
func (a *committer) commit(name string, withKill bool) bool {
	killed := make(chan string, 1)
	if withKill {
		a.planKill(killed)
	} else {
		close(killed)
	}
	// The file notes each commit that the agent's git has made, whatever comes of the call.
	command := fmt.Sprintf(`echo %[1]s > %[1]s && git add %[1]s && git commit -qm %[1]s && `+
		`git log -1 --format=%%H --grep '^%[1]s$' >> commits.made && sleep 0.%[2]d`, name, a.random.IntN(3))
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*time.Minute)
	defer cancel()
	began := time.Now()
	result, err := a.host.CallTool(ctx, "shell_run", rig.Args{"command": command, "timeout_secs": 100})
	victim := <-killed
	if victim == "" {
		a.took = time.Since(began)
	} else {
		a.outcomes["killed "+victim]++
	}
	if victim == "host" {
		a.launch()
	}
	var reply struct {
		ExitCode *int `json:"exit_code"`
		Stderr   string
	}
	_ = json.Unmarshal(result.Structured, &reply)
	switch {
	case err == nil && reply.ExitCode != nil && *reply.ExitCode == 0 && !strings.Contains(reply.Stderr, "lds: "):
		a.outcomes["committed"]++
		a.acknowledged = append(a.acknowledged, name)
		return true
	case strings.Contains(reply.Stderr, "is kept as"):
		a.outcomes["refused and kept"]++
	case victim != "" || strings.HasPrefix(result.Code(), "plugin_"):
		a.outcomes["cut off"]++
		time.Sleep(600 * time.Millisecond)
	default:
		a.outcomes["failed"]++
		a.t.Logf("%s: %v %s", name, err, result.Text())
	}
	return false
}

// planKill kills the host or a plugin a moment from now, and then sends which.
func (a *committer) planKill(killed chan<- string) {
	victim := []string{"host", "git", "git", "shell", "sandbox"}[a.random.IntN(5)]
	pid, err := a.host.PluginPID(victim)
	time.AfterFunc(time.Duration(a.random.Float64()*float64(a.took)), func() {
		defer close(killed)
		if victim == "host" {
			a.host.Kill()
			killed <- victim
		} else if err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed <- victim
		}
	})
}
