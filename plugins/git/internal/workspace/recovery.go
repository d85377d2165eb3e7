package workspace

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/sdk/store"
)

const (
	// dyingTime is how long a git that has lost its plugin may still run.
	dyingTime = time.Second
	// clockTick allows for file times, which come from a coarse clock.
	clockTick = 20 * time.Millisecond
	// A call touches its record this often, and is thought to have ended
	// heartbeatSlack after the last touch.
	heartbeat      = 100 * time.Millisecond
	heartbeatSlack = 5 * heartbeat
)

// A writeRecord says that a call holds a lock, and since when. It is written in
// the lock's file, and erased when the call ends in good order. So the next
// holder that finds one knows that git was cut off, and cleans up after it.
//
// Only what was changed between From and Until can be the call's doing.
type writeRecord struct {
	Version int       `json:"version"`
	From    time.Time `json:"from"`
	// Until is the call's time limit. From version 2 on, the file's own time tells when it really ended.
	Until time.Time `json:"until"`
	// Merge is set only in records of version 1.
	Merge *recordedMerge `json:"merge,omitempty"`

	// unfinished keeps the record for the next holder, though the call was not cut off.
	unfinished bool
}

// readRecord returns the record that the last holder of the lock at path left, or nil.
func readRecord(path string) *writeRecord {
	var record writeRecord
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &record) != nil {
		return nil
	}
	if info, err := os.Stat(path); err == nil && record.Version >= 2 {
		record.Until = info.ModTime().Add(heartbeatSlack)
	}
	return &record
}

func (r *writeRecord) covers(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().After(r.From) && info.ModTime().Before(r.Until)
}

// lock takes the lock at path until Close. If its last holder was cut off, it
// first removes the files that git left: the locks of the branch and of git's
// own upkeep, and what matches globs in dir. Then it undoes a half-made change.
func (w *Workspace) lock(ctx context.Context, path, dir string, globs ...string) (*writeRecord, error) {
	unlock, err := store.Lock(ctx, path)
	if err != nil {
		return nil, err
	}
	w.unlocks = append(w.unlocks, unlock)
	if last := readRecord(path); last != nil {
		ofCheckout := path == w.checkoutLockPath()
		w.removeStaleLocks(ctx, last, w.leftovers(dir, globs), !ofCheckout)
		if ofCheckout {
			w.removeScratchFiles(last)
			if err := w.undoCutOff(ctx, last); err != nil {
				return nil, err
			}
		}
	}
	now := time.Now()
	record := &writeRecord{Version: 2, From: now.Add(-clockTick), Until: now.Add(w.Session.Timeout + dyingTime)}
	data, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	stop := keepTouching(path)
	w.unlocks = append(w.unlocks, func() {
		stop()
		if ctx.Err() == nil && !record.unfinished {
			_ = os.Truncate(path, 0)
			return
		}
		ended := time.Now().Add(clockTick - heartbeatSlack) // the end is known, so it needs no slack
		_ = os.Chtimes(path, ended, ended)
	})
	return record, os.WriteFile(path, data, 0o600)
}

// keepTouching updates the time of the file at path until stop is called.
func keepTouching(path string) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(heartbeat); ; {
			select {
			case done <- struct{}{}:
				return
			case <-ticks:
				_ = os.Chtimes(path, time.Now(), time.Now())
			}
		}
	}()
	return func() { <-done }
}

func (w *Workspace) leftovers(dir string, globs []string) []string {
	paths := []string{
		filepath.Join(w.CommonDir, "refs/heads", w.Branch()+".lock"),
		filepath.Join(w.CommonDir, "objects/maintenance.lock"),
	}
	for _, glob := range globs {
		found, _ := fs.Glob(os.DirFS(dir), glob)
		for _, name := range found {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// removeScratchFiles removes the temporary files that the call which was cut off had made in git's folder.
func (w *Workspace) removeScratchFiles(last *writeRecord) {
	names, _ := fs.Glob(os.DirFS(w.GitDir), "lds-*")
	for _, name := range names {
		if path := filepath.Join(w.GitDir, name); last.covers(path) {
			_ = os.RemoveAll(path) // it is only clutter
		}
	}
}

// removeStaleLocks removes those of paths that were made during the call that
// was cut off, and that no running git can hold. A lock says nothing of its
// holder, so every git that runs here now must end first. If one goes on, such
// as a person's that waits for an editor, the locks stay.
func (w *Workspace) removeStaleLocks(ctx context.Context, last *writeRecord, paths []string, everywhere bool) {
	notOurs := func(path string) bool { return !last.covers(path) }
	paths = slices.DeleteFunc(paths, notOurs)
	if len(paths) == 0 {
		return
	}
	// From here on, a new lock is too late to be covered.
	time.Sleep(min(time.Until(last.Until.Add(clockTick)), dyingTime))
	holders, err := w.Processes(ctx, everywhere)
	for deadline := time.Now().Add(dyingTime); len(holders) > 0 && err == nil; {
		if time.Now().After(deadline) {
			return
		}
		time.Sleep(clockTick)
		var running []int
		running, err = w.Processes(ctx, everywhere)
		holders = slices.DeleteFunc(holders, func(pid int) bool { return !slices.Contains(running, pid) })
	}
	if err != nil {
		return
	}
	for _, path := range slices.DeleteFunc(paths, notOurs) {
		_ = os.RemoveAll(path) // if it stays, git names it
	}
}
