package survey

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/inotify"
)

// A watcher learns from inotify which folders have changed. A nil one watches nothing.
type watcher struct {
	queue   *inotify.Queue
	folders map[int32]*folder
	// full means that the queue has refused a folder, so that no more are tried.
	full bool
}

// newWatcher returns nil if inotify cannot be had.
func newWatcher() *watcher {
	queue := inotify.Open()
	if queue == nil {
		return nil
	}
	return &watcher{queue: queue, folders: map[int32]*folder{}}
}

func (w *watcher) close() {
	if w != nil {
		w.queue.Close()
	}
}

// add watches a folder, if it can.
func (w *watcher) add(f *folder) {
	if w == nil || f.watch != 0 || w.full {
		return
	}
	watch, err := w.queue.Add(f.path, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_ATTRIB|unix.IN_MOVE_SELF)
	if err != nil {
		w.full = errors.Is(err, inotify.ErrNotWatched)
		return
	}
	// A folder that has moved keeps its watch, which its old listing loses.
	if old := w.folders[watch]; old != nil {
		old.watch, old.stale = 0, true
	}
	f.watch, w.folders[watch] = watch, f
}

func (w *watcher) remove(f *folder) {
	if f.watch != 0 {
		w.queue.Remove(f.watch)
		delete(w.folders, f.watch)
		f.watch, w.full = 0, false
	}
}

// markChanged makes the folders stale that have changed since it was last called. It reports whether any may have.
func (w *watcher) markChanged() (mayHave bool) {
	if w == nil {
		return true
	}
	if w.queue.Drain(func(e inotify.Event) { mayHave = w.note(e) || mayHave }) {
		return mayHave
	}
	// The notice of a folder's deletion may be among those lost, so each is watched anew.
	for _, f := range w.folders {
		f.stale = true
		w.remove(f)
	}
	return true
}

// note reports whether the event has made a folder stale.
func (w *watcher) note(e inotify.Event) bool {
	switch f := w.folders[e.Watch]; {
	case f == nil, e.Mask&unix.IN_ATTRIB != 0 && e.Name != "":
		return false
	case e.Mask&(unix.IN_IGNORED|unix.IN_MOVE_SELF) != 0:
		f.stale = true
		w.remove(f)
	default:
		f.stale = true
	}
	return true
}
