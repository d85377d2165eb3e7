package snapshot

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/inotify"
)

const watchMask = unix.IN_EXCL_UNLINK |
	unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB

// events tells which folders have changed since the last snapshot.
type events struct {
	queue   *inotify.Queue
	folders map[int32]string
}

// openEvents returns nil if the OS has no queue to give.
func openEvents() *events {
	queue := inotify.Open()
	if queue == nil {
		return nil
	}
	return &events{queue: queue, folders: map[int32]string{}}
}

// watch reports whether changes in dir will be seen from now on.
func (e *events) watch(dir string) bool {
	id, err := e.queue.Add(dir, watchMask)
	if err != nil {
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) // its parent has an event then
	}
	e.folders[id] = dir
	return true
}

// drain adds the queued events to changed, and reports whether none was lost.
func (e *events) drain(changed *changedFolders) (complete bool) {
	return e.queue.Drain(func(event inotify.Event) {
		dir, known := e.folders[event.Watch]
		if !known {
			return
		}
		changed.add(dir)
		switch {
		case event.Mask&unix.IN_IGNORED != 0:
			delete(e.folders, event.Watch)
		case event.Mask&unix.IN_ISDIR != 0 && event.Mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
			changed.arrived[filepath.Join(dir, event.Name)] = true
		}
	})
}

func (e *events) close() { e.queue.Close() }
