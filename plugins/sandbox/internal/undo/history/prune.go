package history

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk/disk"
)

const (
	// maxSteps bounds the steps of one checkout.
	maxSteps = 5000
	// A checkout keeps 1/guaranteedShare of the history's size, whatever the others need.
	guaranteedShare = 16
	// All checkouts are pruned this often, and whenever a process has added
	// 1/pruneAllShare of the history's size.
	pruneAllEvery = time.Hour
	pruneAllShare = 64
)

// addedSincePruneAll counts the bytes of this process's steps.
var addedSincePruneAll atomic.Int64

// Prune keeps the history within its limits, after a step was added to this
// Log. The caller holds the lock.
func (l *Log) Prune(bounds limits.Limits, now time.Time) {
	entries, _ := l.entries()
	if len(entries) > 0 {
		addedSincePruneAll.Add(entries[len(entries)-1].size)
	}
	l.prune(bounds, 1, now)
	marker := filepath.Join(l.session.StateDir, "sandbox", "swept")
	age := now.Sub(time.Unix(0, disk.StampOf(marker).Modified)).Abs()
	if addedSincePruneAll.Load() > bounds.HistoryBytes()/pruneAllShare || age > pruneAllEvery {
		addedSincePruneAll.Store(0)
		_ = os.WriteFile(marker, nil, 0o600)
		l.pruneAll(bounds, now)
	}
}

// prune deletes this Log's oldest steps beyond the limits, but not the newest keep.
func (l *Log) prune(bounds limits.Limits, keep int, now time.Time) {
	entries, _ := l.entries()
	oldest := now.AddDate(0, 0, -bounds.HistoryDays).UnixNano()
	size := sizeOf(entries)
	for ; len(entries) > keep; entries = entries[1:] {
		if len(entries) <= maxSteps && size <= bounds.HistoryBytes() && entries[0].nanos >= oldest {
			return
		}
		size -= entries[0].size
		l.remove(entries[0])
	}
}

func sizeOf(entries []*entry) (size int64) {
	for _, e := range entries {
		size += e.size
	}
	return size
}

// pruneAll applies the limits to all checkouts together. It takes no lock on the
// others: one that loses a step while reading it reports that the step is gone.
func (l *Log) pruneAll(bounds limits.Limits, now time.Time) {
	logs := l.withOthers()
	oldest := now.AddDate(0, 0, -bounds.HistoryDays).UnixNano()
	for _, other := range logs[1:] {
		other.prune(bounds, 0, now)
		other.removeUnused(oldest)
		l.discarded = append(l.discarded, other.discarded...)
	}
	l.discarded = append(l.discarded, l.orphanedTrash()...)
	l.shrink(logs, bounds.HistoryBytes(), bounds.HistoryBytes()/guaranteedShare)
}

func (l *Log) withOthers() []*Log {
	others := slices.DeleteFunc(allLogs(l.session), func(other *Log) bool { return other.home == l.home })
	return slices.Concat([]*Log{l, legacyLog(l.session)}, others)
}

// shrink deletes the oldest step of the largest Log until all together have at
// most limit bytes. Each keeps its newest step, and loses none while it has at
// most floor bytes. It reports whether it deleted any.
func (l *Log) shrink(logs []*Log, limit, floor int64) (shrank bool) {
	type share struct {
		log     *Log
		entries []*entry
		size    int64
	}
	var shares []*share
	var total int64
	for _, log := range logs {
		entries, _ := log.entries()
		shares = append(shares, &share{log, entries, sizeOf(entries)})
		total += sizeOf(entries)
	}
	for total > limit {
		shares = slices.DeleteFunc(shares, func(s *share) bool { return len(s.entries) <= 1 || s.size <= floor })
		if len(shares) == 0 {
			break
		}
		largest := slices.MaxFunc(shares, func(a, b *share) int { return cmp.Compare(a.size, b.size) })
		oldest := largest.entries[0]
		largest.log.remove(oldest)
		if largest.log != l && largest.log.home != "" {
			l.discarded = append(l.discarded, largest.log.trashDir(oldest))
		}
		largest.entries, largest.size, total = largest.entries[1:], largest.size-oldest.size, total-oldest.size
		shrank = true
	}
	return shrank
}

// WithSpace runs write, which stores about needed bytes. If that fails for a full
// disk, it deletes the checkout's cache, unless a run needs it, and tries again.
// For each further try it deletes the oldest quarter of the history, unless all
// of the history would not make enough room.
func (l *Log) WithSpace(needed int64, write func() error) error {
	for tries := 0; ; tries++ {
		err := write()
		if !disk.IsFull(err) {
			return err
		}
		if running, _ := os.ReadDir(l.RunsDir()); tries == 0 && len(running) == 0 {
			l.discarded = append(l.discarded, l.CacheDir())
		}
		logs := l.withOthers()
		var total int64
		for _, log := range logs {
			entries, _ := log.entries()
			total += sizeOf(entries)
		}
		// write may have made room itself, so it always gets a second try.
		if tries > 0 && len(l.discarded) == 0 && (total < needed || !l.shrink(logs, total-total/4-1, 0)) {
			return err
		}
		removeAll(l.discarded...)
		l.discarded = nil
	}
}

// removeUnused deletes the cache of a checkout that has gone, or has had no run
// since the time oldest, and its whole folder once that holds no step either.
func (l *Log) removeUnused(oldest int64) {
	runsUsed := disk.StampOf(l.RunsDir()).Modified
	idle := max(runsUsed, disk.StampOf(l.dir).Modified) < time.Now().Add(-pruneAllEvery).UnixNano()
	gone := idle && ownLog(l.session, l.top).home != l.home
	if running, _ := os.ReadDir(l.RunsDir()); l.home == "" || len(running) > 0 && runsUsed >= oldest {
		return
	}
	if entries, err := l.entries(); gone && err == nil && len(entries) == 0 {
		l.discarded = append(l.discarded, l.home)
	} else if gone || idle && runsUsed < oldest {
		l.discarded = append(l.discarded, l.CacheDir())
	}
}

// orphanedTrash returns what a killed process left in the trash without a step.
func (l *Log) orphanedTrash() (orphans []string) {
	entries, err := l.entries()
	folders, _ := os.ReadDir(filepath.Join(l.home, "trash"))
	for _, folder := range folders {
		if nanos, ok := parseID(folder.Name()); ok && err == nil {
			if _, found := find(entries, nanos); !found {
				orphans = append(orphans, l.trashDir(&entry{nanos: nanos}))
			}
		}
	}
	return orphans
}

func removeAll(paths ...string) {
	for _, path := range paths {
		if parent, err := disk.OpenDir(filepath.Dir(path), ""); err == nil {
			_ = parent.RemoveAll(filepath.Base(path))
			parent.Close()
		}
	}
}
