package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const (
	// sharedFile is in the main checkout, and every agent appends to it.
	sharedFile = "shared.log"
	// One call in killEvery meets a kill.
	killEvery = 25
	patience  = 2 * time.Minute
)

// A worker is one agent, with a worktree, a branch and a file of its name.
type worker struct {
	t      *testing.T
	world  *rig.World
	name   string
	random *rand.Rand
	host   *client.Client
	chaos  bool
	// hasShell says that it has the shell that `lds setup` gives. Otherwise it is in strict mode.
	hasShell bool

	// What lds has acknowledged.
	ownLines, sharedLines []string
	commits, merges       []string
	outcomes              map[string]int
}

func (a *worker) worktree() string { return ".worktrees/" + a.name }
func (a *worker) file() string     { return a.worktree() + "/" + a.name + ".txt" }

func (a *worker) begin() {
	a.launch()
	a.call("git_worktree_add", rig.Args{"name": a.name, "branch": a.name})
	a.call("write_file", rig.Args{"path": a.file(), "content": "end\n"})
}

func (a *worker) launch() {
	command := a.world.Command(a.world.Host, "--allow", "sh")
	if a.hasShell {
		command = a.world.Command(a.world.Host, "--isolate")
	}
	var err error
	if a.host, err = client.Start(a.t.Context(), command); err != nil {
		panic(err)
	}
}

func (a *worker) work(calls int) {
	for i := 0; i < calls && !a.t.Failed(); i++ {
		a.chaos = true
		line := fmt.Sprintf("%s line %d\n", a.name, i)
		other := fmt.Sprint("agent", a.random.IntN(hosts))
		switch n := a.random.IntN(22); {
		case n < 4:
			if _, ok := a.call("edit_file", rig.Args{"path": a.file(), "old_text": "end\n", "new_text": line + "end\n"}); ok {
				a.ownLines = append(a.ownLines, line)
			}
		case n < 7:
			if _, ok := a.call("sandbox_append", rig.Args{"path": sharedFile, "content": line}); ok {
				a.sharedLines = append(a.sharedLines, line)
			}
		case n < 10:
			a.commit()
		case n < 11:
			a.merge()
		case n < 13 && other != a.name:
			a.trespass(other)
		case n < 14:
			a.call("run_tests", rig.Args{"working_dir": a.worktree()})
		case n < 16:
			a.call("git_status", rig.Args{"working_dir": ".worktrees/" + other})
		case n < 17:
			a.call("git_log", nil)
		case n < 18:
			a.call("search_files", rig.Args{"query": other})
		case n < 20:
			a.call("read_file", rig.Args{"path": a.file()})
		default:
			a.mangleAndRollBack(fmt.Sprint("mangled", i))
		}
	}
	a.chaos = false
}

// mangleAndRollBack has a program destroy the agent's uncommitted file, and gets
// it back from the history, wherever a kill falls.
func (a *worker) mangleAndRollBack(mark string) {
	file, junk := a.world.Dir+"/"+a.file(), a.world.Dir+"/"+a.worktree()+"/junk"
	before := sdktest.ReadFile(a.t, file)
	isIntact := func() bool {
		now, _ := os.ReadFile(file)
		_, err := os.Lstat(junk)
		return string(now) == before && os.IsNotExist(err)
	}
	script := fmt.Sprintf("mv %[1]s.txt junk; echo %[2]s > %[1]s.txt; : > junk", a.name, mark)
	tool, args := "run_command", rig.Args{"command": "sh", "args": []string{"-c", script}, "working_dir": a.name}
	if a.hasShell {
		tool, args = "shell_run", rig.Args{"command": script, "working_dir": a.name}
	}
	_, ran := a.call(tool, args)
	if !ran {
		sdktest.Eventually(a.t, "the killed run to end", func() bool { return !a.isRunning(script) })
	}
	if ran && isIntact() {
		a.t.Errorf("%s: the run changed nothing", a.name)
	}
	sdktest.Eventually(a.t, a.name+" to undo "+mark, func() bool {
		if id := a.stepOf(mark + " "); id != "" && !isIntact() {
			a.call("sandbox_rollback", rig.Args{"snapshot_id": id})
			a.outcomes["rollbacks"]++
		}
		return isIntact()
	})
}

// isRunning reports whether a shell is still at the script, where /proc tells.
func (a *worker) isRunning(script string) bool {
	return slices.ContainsFunc(processesOf(a.world), func(environ string) bool {
		command, _ := os.ReadFile(filepath.Dir(environ) + "/cmdline")
		return strings.Contains(string(command), script)
	})
}

// stepOf returns the id of the recent run whose command holds mark, or "".
func (a *worker) stepOf(mark string) string {
	result, _ := a.host.CallTool(a.t.Context(), "sandbox_history", rig.Args{"working_dir": a.name, "limit": 20})
	var steps []struct{ ID, Summary string }
	_ = json.NewDecoder(strings.NewReader(result.Text())).Decode(&steps)
	for _, step := range steps {
		if strings.Contains(step.Summary, mark) {
			return step.ID
		}
	}
	return ""
}

func (a *worker) commit() {
	if sha, ok := a.call("git_commit", rig.Args{"working_dir": a.worktree(), "message": a.name}, "nothing_to_commit"); ok {
		a.commits = append(a.commits, sha)
	}
}

func (a *worker) merge() {
	if sha, ok := a.call("git_merge", rig.Args{"branch": a.name, "into_branch": "main"}); ok {
		a.merges = append(a.merges, sha)
	}
}

func (a *worker) trespass(other string) {
	worktree := ".worktrees/" + other
	attempts := []struct {
		tool string
		args rig.Args
	}{
		{"write_file", rig.Args{"path": worktree + "/" + other + ".txt", "content": "spoiled"}},
		{"git_reset", rig.Args{"working_dir": worktree, "mode": "hard", "target": "main"}},
		{"git_worktree_remove", rig.Args{"name": other, "force": true}},
	}
	attempt := attempts[a.random.IntN(len(attempts))]
	if _, ok := a.call(attempt.tool, attempt.args, "not_owned"); ok {
		a.t.Errorf("%s could use %s on the work of %s", a.name, attempt.tool, other)
	}
}

// call returns the sha in the result, if any, and whether the call succeeded.
// It may fail with one of the expected codes, or by a kill.
func (a *worker) call(tool string, args rig.Args, expected ...string) (sha string, ok bool) {
	killed := a.planKill(tool)
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	result, err := a.host.CallTool(ctx, tool, args)
	victim := <-killed
	a.outcomes["killed "+victim]++
	delete(a.outcomes, "killed ")

	switch code := result.Code(); {
	case errors.Is(err, client.ErrGone) && victim == "host":
		a.outcomes["unanswered by a killed host"]++
	case err == nil && (code == "" || slices.Contains(expected, code) || a.chaos && strings.HasPrefix(code, "plugin_")):
		a.outcomes[strings.TrimSpace("answered "+code)]++
	case err == nil && code == "isolation_unavailable" && strings.Contains(result.Text(), "the isolate plugin crashed"):
		a.outcomes["not run, as isolate was killed"]++
	default:
		a.t.Errorf("%s: %s %v: %v %s", a.name, tool, args, err, result.Text())
	}
	if victim == "host" {
		a.launch()
		a.chaos = false
		a.call("git_session_release", rig.Args{"name": a.name})
	}
	var reply struct{ SHA string }
	_ = json.Unmarshal(result.Structured, &reply)
	return reply.SHA, err == nil && !result.IsError
}

// planKill now and then kills the host, or the tool's plugin, a moment from
// now. The channel tells which, once it is done.
func (a *worker) planKill(tool string) <-chan string {
	killed := make(chan string, 1)
	if !a.chaos || a.random.IntN(killEvery) > 0 {
		close(killed)
		return killed
	}
	victim, delay := "sandbox", time.Duration(a.random.IntN(15_000))*time.Microsecond
	switch {
	case a.random.IntN(3) == 0:
		victim = "host"
	case strings.HasPrefix(tool, "git_"):
		victim, delay = "git", 8*delay
	case tool == "run_tests":
		victim = "recipe"
	case tool == "shell_run":
		victim = []string{"shell", "sandbox", "isolate"}[a.random.IntN(3)]
	}
	pid, err := a.host.PluginPID(victim)
	time.AfterFunc(delay, func() {
		defer close(killed)
		if victim == "host" {
			a.host.Kill()
			killed <- victim
		} else if err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed <- victim
		}
	})
	return killed
}

// finish shows that the agent can still do its job, with no help from a shell.
func (a *worker) finish() {
	a.call("sandbox_append", rig.Args{"path": a.file(), "content": "\n"})
	a.call("sandbox_append", rig.Args{"path": sharedFile, "content": "\n"})
	a.commit()
	a.merge()
	a.world.Must(a.host.Close())
}

func (a *worker) verify() {
	own := a.world.Git("show", "main:"+a.name+".txt")
	shared := sdktest.ReadFile(a.t, a.world.Dir, sharedFile)
	for text, lines := range map[string][]string{own: a.ownLines, shared: a.sharedLines} {
		for _, line := range lines {
			if n := strings.Count(text, line); n != 1 {
				a.t.Errorf("%q was acknowledged, and is there %d times", line, n)
			}
		}
	}
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimSpace(own), "end")) {
		if !strings.HasPrefix(line, a.name) {
			a.t.Errorf("the file of %s has the line %q", a.name, line)
		}
	}
	history := a.world.Git("rev-list", "main")
	for _, sha := range slices.Concat(a.commits, a.merges) {
		if sha == "" || !strings.Contains(history, sha) {
			a.t.Errorf("the commit %q of %s was acknowledged, and is not on main", sha, a.name)
		}
	}
}
