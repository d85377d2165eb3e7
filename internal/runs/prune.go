package runs

import (
	"context"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk"
)

const (
	keptRuns  = 600
	keptBytes = 512 << 20
	// pruneEvery spreads the cost of pruning over that many small runs.
	pruneEvery = 64
)

// tidy prunes after a process's first run, after a large one, and now and then.
func (rn *Runner) tidy(ctx context.Context, r *run) {
	if rn.started.Add(1)%pruneEvery == 1 || r.streams[Stdout].size+r.streams[Stderr].size > 1<<20 {
		sdk.Background(ctx, func(context.Context) { prune(filepath.Dir(r.folder), keptRuns, keptBytes) })
	}
}

// prune deletes the oldest runs that have ended, until the rest fit the limits.
func prune(home string, maxRuns int, maxBytes int64) {
	var total int64
	for i, folder := range folders(home) {
		if i < maxRuns {
			total += diskSize(folder)
		}
		if (i >= maxRuns || total > maxBytes) && !live(folder) {
			_ = os.Remove(goingMark(folder))
			_ = os.RemoveAll(folder) // the next pruning tries again
		}
	}
}

func diskSize(folder string) (total int64) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}
