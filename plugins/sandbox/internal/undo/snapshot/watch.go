package snapshot

import (
	"path/filepath"
	"sync"
)

// changedFolders tells a scan where to look. All keys are absolute paths.
type changedFolders struct {
	// listed are folders in which an entry has changed, and onTheWay are those and all above them.
	listed, onTheWay map[string]bool
	// arrived are folders that have been made or moved in, with unknown content.
	arrived map[string]bool
}

func newChangedFolders() *changedFolders {
	return &changedFolders{listed: map[string]bool{}, onTheWay: map[string]bool{}, arrived: map[string]bool{}}
}

func (c *changedFolders) add(dir string) {
	c.listed[dir] = true
	for ; !c.onTheWay[dir]; dir = filepath.Dir(dir) {
		c.onTheWay[dir] = true
	}
}

// A watcher learns from the OS which folders have changed. The nil watcher knows nothing.
type watcher struct {
	mu     sync.Mutex
	events *events
	// failed says that some folder could not be watched.
	failed bool
	// sharing are folders with a file that has other hard links, through which it
	// can change with no event.
	sharing map[string]bool
}

func newWatcher() *watcher {
	events := openEvents()
	if events == nil {
		return nil
	}
	return &watcher{events: events, sharing: map[string]bool{}}
}

func (w *watcher) add(dir string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failed = w.failed || !w.events.watch(dir)
}

func (w *watcher) note(dir string, shares bool) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.sharing, dir)
	if shares {
		w.sharing[dir] = true
	}
}

// take returns the folders that may have changed since the last call, or nil if any may have.
func (w *watcher) take() *changedFolders {
	if w == nil {
		return nil
	}
	changed := newChangedFolders()
	if !w.events.drain(changed) {
		return nil
	}
	for dir := range w.sharing {
		changed.add(dir)
	}
	return changed
}

func (w *watcher) close() {
	if w != nil {
		w.events.close()
	}
}
