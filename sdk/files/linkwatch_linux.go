package files

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/inotify"
)

// A folderWatch tells of the entries that come into folders.
type folderWatch struct {
	queue   *inotify.Queue
	folders map[int32]string
}

// newFolderWatch returns nil if the OS has none to give.
func newFolderWatch() *folderWatch {
	queue := inotify.OpenWithOwnLimit()
	if queue == nil {
		return nil
	}
	return &folderWatch{queue: queue, folders: map[int32]string{}}
}

// add reports whether every entry that comes into dir will be seen.
func (w *folderWatch) add(dir string) bool {
	id, err := w.queue.Add(dir, unix.IN_CREATE|unix.IN_MOVE|unix.IN_MOVE_SELF)
	if err != nil {
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
	}
	w.folders[id] = dir
	return len(w.folders) <= 2*maxFolders
}

// arrivals returns the paths that have been made or moved in since the last call.
// complete is false if that does not tell all, as when a folder has been renamed.
func (w *folderWatch) arrivals() (paths map[string]bool, complete bool) {
	// The first watch is that of the top, which has no parent to tell of a new one.
	const firstWatch = 1
	paths = map[string]bool{}
	isOutdated := false
	complete = w.queue.Drain(func(e inotify.Event) {
		switch {
		case e.Mask&unix.IN_MOVE_SELF != 0, e.Mask&unix.IN_IGNORED != 0 && e.Watch == firstWatch:
			isOutdated = true
		case e.Mask&unix.IN_IGNORED != 0:
			delete(w.folders, e.Watch)
		case e.Mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
			paths[filepath.Join(w.folders[e.Watch], e.Name)] = true
		}
	})
	return paths, complete && !isOutdated
}

func (w *folderWatch) close() { w.queue.Close() }
