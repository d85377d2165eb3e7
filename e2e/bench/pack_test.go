package bench

import (
	"os"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// packWorld returns the corpus, with a config that leaves nothing out, as tar does.
func packWorld(b *testing.B) *rig.World {
	w := corpus(b)
	w.Config("[pack]\nkeep = ['*']")
	return w
}

func BenchmarkPack(b *testing.B) {
	sdktest.Need(b, "zstd")
	w, scratch := packWorld(b), b.TempDir()
	ours, theirs, dest := scratch+"/p.pack", scratch+"/p.tar.zst", scratch+"/dest"
	// inTurns is medians for work whose output must be cleared away, off the clock.
	inTurns := func(outputs [2]string, fns ...func()) (found [2]time.Duration) {
		var times [2][]time.Duration
		for range 6 {
			for i, fn := range fns {
				w.Must(os.RemoveAll(outputs[i]))
				w.Run("sync")
				began := time.Now()
				fn()
				times[i] = append(times[i], time.Since(began))
			}
		}
		return [2]time.Duration{median(times[0][1:]), median(times[1][1:])}
	}
	size := func(path string) int64 {
		info, err := os.Stat(path)
		w.Must(err)
		return info.Size()
	}

	create := inTurns([2]string{ours, theirs},
		func() { w.Run(w.Host, "pack", "create", "-o", ours) },
		func() { w.Run("sh", "-c", `tar cf - . | zstd -q -3 -T0 -o "$0"`, theirs) })
	reportTimes("lds pack create", "tar, zstd -3 -T0", 1.3, create[0], create[1])
	reportBytes("Size of a pack", "tar, zstd -3 -T0", 1.05, size(ours), size(theirs))

	restore := inTurns([2]string{dest, dest},
		func() { w.Run(w.Host, "pack", "restore", ours, "--into", dest) },
		func() { w.Run("sh", "-c", `mkdir "$1" && zstd -dc "$0" | tar x -C "$1"`, theirs, dest) })
	reportTimes("lds pack restore", "zstd -d, tar x", 1.3, restore[0], restore[1])
	w.Run(w.Host, "pack", "verify", ours, "--against", dest)

	inspect := medians(11, func() { w.Run(w.Host, "pack", "inspect", ours) })
	reportTimes("lds pack inspect", "lds pack restore", 0.05, inspect[0], restore[0])
}

func BenchmarkPackMemory(b *testing.B) {
	w, scratch := packWorld(b), b.TempDir()
	agent := w.Serve("--yolo")
	agent.OK("pack_create", rig.Args{"out": scratch + "/p.pack"})
	agent.OK("pack_restore", rig.Args{"archive": scratch + "/p.pack", "into": scratch + "/dest"})
	reportBytes("Peak memory of pack_create and pack_restore", "the limit", 1, peakResident(b, agent.Plugin("pack")),
		200e6)
}
