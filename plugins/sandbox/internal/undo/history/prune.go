package history

import (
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
	keepHugeFor   = 24 * time.Hour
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
	l.removeOld(bounds, 1, now)
	marker := filepath.Join(l.session.StateDir, "sandbox", "swept")
	age := now.Sub(time.Unix(0, disk.StampOf(marker).Modified)).Abs()
	if addedSincePruneAll.Load() > bounds.HistoryBytes()/pruneAllShare || age > pruneAllEvery {
		addedSincePruneAll.Store(0)
		_ = os.WriteFile(marker, nil, 0o600)
		l.pruneAll(bounds, now)
	}
}

// removeOld deletes the steps that are too old or too many, but not the newest keep.
func (l *Log) removeOld(bounds limits.Limits, keep int, now time.Time) {
	entries, _ := l.entries()
	oldest := now.AddDate(0, 0, -bounds.HistoryDays).UnixNano()
	for ; len(entries) > keep && entries[0].nanos < oldest; entries = entries[1:] {
		l.remove(entries[0])
	}
	if len(entries) <= maxSteps {
		return
	}
	// Steps with the only copy of something may take up half of the number.
	spared := map[*entry]bool{}
	for _, c := range slices.Backward(l.candidates()) {
		if c.worth == onlyCopy && len(spared) < maxSteps/2 {
			spared[c.entry] = true
		}
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return spared[e] })
	for _, e := range entries[:len(entries)+len(spared)-maxSteps*9/10] {
		l.remove(e)
	}
}

// pruneAll applies the limits to all checkouts together. It takes no lock on the
// others: one that loses a step while reading it reports that the step is gone.
func (l *Log) pruneAll(bounds limits.Limits, now time.Time) {
	logs := l.withOthers()
	oldest := now.AddDate(0, 0, -bounds.HistoryDays).UnixNano()
	for _, other := range logs[1:] {
		other.removeOld(bounds, 0, now)
		other.removeUnused(oldest)
	}
	l.discarded = append(l.discarded, l.leftovers()...)
	l.shrink(logs, bounds.HistoryBytes(), now)
	for _, other := range logs[1:] {
		l.discarded = append(l.discarded, other.discarded...)
	}
}

func (l *Log) withOthers() []*Log {
	others := slices.DeleteFunc(allLogs(l.session), func(other *Log) bool { return other.home == l.home })
	return slices.Concat([]*Log{l, legacyLog(l.session)}, others)
}

func (l *Log) size() (size int64) {
	entries, _ := l.entries()
	for _, e := range entries {
		size += e.size
	}
	return size
}

// shrink drops content until logs together have at most limit bytes.
//
// A step that is larger than limit by itself is not counted for a day. It would
// push out all others, and be pushed out by the next.
func (l *Log) shrink(logs []*Log, limit int64, now time.Time) {
	isExempt := func(e *entry) bool { return e.size > limit && now.Sub(time.Unix(0, e.nanos)) < keepHugeFor }
	var total, exempt int64
	for _, log := range logs {
		entries, _ := log.entries()
		for _, e := range entries {
			if isExempt(e) {
				exempt += e.size
			} else {
				total += e.size
			}
		}
	}
	if total+exempt <= limit {
		return
	}
	var counted, huge []candidate
	for _, c := range candidatesIn(logs) {
		switch {
		case isExempt(c.entry) && c.worth <= superseded:
			huge = append(huge, c)
		case !isExempt(c.entry) && c.size > limit/(2*maxSteps): // all smaller ones together free too little
			counted = append(counted, c)
		}
	}
	l.discard(huge, exempt, 0)
	if total > limit {
		// Ranking reads every step, so this makes room for more than the next one.
		l.discard(counted, total-limit*9/10, limit/guaranteedShare)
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

// leftovers returns what a killed process left: unfinished files, and folders without a step.
func (l *Log) leftovers() (orphans []string) {
	unfinished, _ := filepath.Glob(filepath.Join(l.dir, unfinishedPrefix+"*"))
	orphans = append(orphans, unfinished...)
	entries, err := l.entries()
	folders, _ := os.ReadDir(filepath.Join(l.home, "trash"))
	for _, folder := range folders {
		if nanos, ok := ParseID(folder.Name()); ok && err == nil {
			if _, found := find(entries, nanos); !found {
				orphans = append(orphans, l.trashDir(&entry{nanos: nanos}))
			}
		}
	}
	return orphans
}
