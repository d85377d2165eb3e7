package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func BenchmarkRecording(b *testing.B) {
	const changed = "net/http/changed.txt"
	on, off := corpus(b), corpus(b)
	off.Config("[sandbox]\nrecord_runs = false")
	b.Cleanup(func() { _ = os.Remove(on.Dir + "/" + changed) })
	call := rig.Args{"command": "sh", "args": []string{"-c", "echo $$ > " + changed}}
	recorded, unrecorded := on.Serve("--allow", "sh"), off.Serve("--allow", "sh")
	on.Git("status") // brings the index up to date
	began := time.Now()
	recorded.OK("run_command", call)
	first := time.Since(began)
	times := medians(21,
		func() { sdktest.Contains(b, recorded.OK("run_command", call), "snapshot_id") },
		func() { unrecorded.OK("run_command", call) },
		func() { on.Git("status") })
	added := times[0] - times[1]
	reportTimes("What recording adds to a run that changes one file", "bare `git status`", 1.5, added, times[2])
	reportTimes("The first recorded run in a checkout", "bare `git status`", noLimit, first, times[2])

	size := func(dir string) (kilobytes int64) {
		_, err := fmt.Sscan(on.Run("du", "-sk", "--exclude=.git", dir), &kilobytes)
		on.Must(err)
		return kilobytes << 10
	}
	reportBytes("The history after those runs", "the checkout", 0.1, size(on.Home+"/.local/state/lds"), size(on.Dir))
}

// makeManyFiles fills the folder name with 50,000 small files.
func makeManyFiles(w *rig.World, name string) {
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("%s/%d/%d.txt", name, i%500, i)] = "x"
	}
	w.Write(files)
}

func BenchmarkMoveAndDelete(b *testing.B) {
	w := rig.New(b)
	w.InitRepo(nil)
	agent, turn := w.Serve(), 0
	makeManyFiles(w, "ours0")
	ours := func() string { return fmt.Sprint("ours", turn) }
	compare("`move_file`, 50,000 files", "`find`", 3, 7,
		func() {
			source := ours()
			turn++
			agent.OK("move_file", rig.Args{"source": source, "destination": ours()})
		},
		func() { w.Run("find", ours()) })

	var deleting, removing []time.Duration
	for range 3 {
		makeManyFiles(w, "theirs")
		began := time.Now()
		w.Run("rm", "-r", "theirs")
		removing = append(removing, time.Since(began))

		makeManyFiles(w, ours())
		began = time.Now()
		agent.OK("delete_file", rig.Args{"path": ours(), "recursive": true})
		deleting = append(deleting, time.Since(began))
	}
	reportTimes("`delete_file`, 50,000 files", "`rm -r`", 2, median(deleting), median(removing))
}

func BenchmarkHistory(b *testing.B) {
	listAfter := func(steps int) func() {
		w := rig.New(b)
		w.InitRepo(nil)
		agent := w.Serve()
		for i := range steps {
			agent.OK("write_file", rig.Args{"path": fmt.Sprint("file", i), "content": "x"})
		}
		return func() { sdktest.Contains(b, agent.OK("sandbox_history", rig.Args{"path": "file7"}), "created") }
	}
	compare("`sandbox_history` of one path, at 5,000 steps", "the same at 50", 3, 201, listAfter(5000), listAfter(50))
}

// cloneOf returns a new World with a clone of source.
func cloneOf(b *testing.B, source *rig.World) *rig.World {
	w := rig.New(b)
	w.Git("clone", "-q", source.Dir, ".")
	return w
}

func runInShell(a *rig.Agent, command string) string {
	return a.OK("shell_run", rig.Args{"command": command})
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func BenchmarkFirstRun(b *testing.B) {
	small := rig.New(b)
	small.InitRepo(map[string]string{"README.vendor": ""})
	var times [2][]time.Duration
	worlds := []*rig.World{cloneOf(b, corpus(b)), small}
	for range 11 {
		for i, w := range worlds {
			w.Must(os.RemoveAll(w.Home + "/.local/state/lds"))
			agent := w.Serve("--isolate")
			times[i] = append(
				times[i],
				timed(func() { sdktest.Contains(b, runInShell(agent, "echo >> README.vendor"), "snapshot_id") }),
			)
			w.Must(agent.Close())
		}
	}
	reportTimes(
		"The first `shell_run` among 11,000 files",
		"that in a small project",
		1.5,
		median(times[0]),
		median(times[1]),
	)
}

// recordedAndNot returns two agents with a shell. Nothing stops the programs of the second to
// record them, since it has no plugin for that.
func recordedAndNot(on, off *rig.World) (recorded, unrecorded *rig.Agent) {
	return on.Serve("--isolate", "--plugins", "shell,sandbox"), off.Serve("--isolate", "--plugins", "shell")
}

func BenchmarkRecordedBuild(b *testing.B) {
	on, off := rig.New(b), rig.New(b)
	for _, w := range []*rig.World{on, off} {
		w.InitRepo(map[string]string{
			"go.mod": "module app\n", "main.go": "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n",
		})
	}
	recorded, unrecorded := recordedAndNot(on, off)
	// With no GOCACHEPROG, the build cannot draw on the user's own cache.
	const cold = `export GOCACHEPROG= GOCACHE=$(mktemp -d); go build -o app . && rm -r $GOCACHE app`
	build := func(a *rig.Agent) func() {
		return func() { sdktest.Contains(b, runInShell(a, cold), `"exit_code":0`) }
	}
	compare("A cold Go build, recorded", "the same unrecorded", 1.05, 5, build(recorded), build(unrecorded))
}

func BenchmarkRecordedBulk(b *testing.B) {
	source, on, off := corpus(b), rig.New(b), rig.New(b)
	for _, w := range []*rig.World{on, off} {
		w.InitRepo(nil)
		source.Git("archive", "--prefix=src/", "-o", w.Dir+"/src.tar", "HEAD")
	}
	recorded, unrecorded := recordedAndNot(on, off)
	checkout := cloneOf(b, source)
	var unpacking, deleting [2][]time.Duration
	var undoing, checkingOut []time.Duration
	// Each step starts with nothing waiting to be written, and the folder is there and gone alike for both.
	measure := func(times *[]time.Duration, do func()) {
		on.Run("sync")
		*times = append(*times, timed(do))
	}
	for range 5 {
		var deletions [2]string
		for i, a := range []*rig.Agent{recorded, unrecorded} {
			measure(&unpacking[i], func() { sdktest.Contains(b, runInShell(a, "tar xf src.tar"), `"exit_code":0`) })
			measure(&deleting[i], func() { deletions[i] = runInShell(a, "rm -r src") })
		}
		id := regexp.MustCompile(`snap-\w+`).FindString(deletions[0])
		measure(&undoing, func() { recorded.OK("sandbox_rollback", rig.Args{"snapshot_id": id}) })
		on.Run("diff", "-r", "--exclude=.git", "src", checkout.Dir)
		on.Run("rm", "-r", "src")

		checkout.Run("sh", "-c", "rm -r ./*")
		measure(&checkingOut, func() { checkout.Git("checkout", "--", ".") })
	}
	reportTimes("Unpacking 11,000 files, recorded", "the same unrecorded", 4, median(unpacking[0]), median(unpacking[1]))
	reportTimes("Deleting 11,000 files, recorded", "the same unrecorded", 4, median(deleting[0]), median(deleting[1]))
	reportTimes("Undoing that deletion", "`git checkout`", 1.5, median(undoing), median(checkingOut))
}

func BenchmarkUndoList(b *testing.B) {
	w := rig.New(b)
	w.InitRepo(nil)
	rare := w.Serve()
	rare.OK("write_file", rig.Args{"path": "first", "content": "x"})
	var first struct{ Steps []struct{ Agent string } }
	w.Must(json.Unmarshal([]byte(w.Run(w.Host, "undo", "--json")), &first))
	list := func(flags ...string) func() {
		return func() {
			sdktest.Contains(b, w.Run(w.Host, append([]string{"undo", "--json"}, flags...)...), "write_file")
		}
	}
	short := medians(11, list())[0]
	busy := w.Serve()
	for i := range 10_000 {
		name := fmt.Sprint("tree", i/2500)
		if i%2500 == 0 {
			busy.OK("git_worktree_add", rig.Args{"name": name, "branch": name})
		}
		busy.OK("write_file", rig.Args{"path": fmt.Sprint("file", i), "content": "x", "working_dir": name})
	}
	long := medians(11, list("-n", "50"), list("--agent", first.Steps[0].Agent))
	reportTimes("`lds undo --json`, the newest 50 of 10,000 steps", "a list of one step", 3, long[0], short)
	reportTimes("The same for an agent whose only step is the oldest", "a list of one step", noLimit, long[1], short)
}
