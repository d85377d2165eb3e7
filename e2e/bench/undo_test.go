package bench

import (
	"fmt"
	"os"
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
