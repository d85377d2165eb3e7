package survey

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A watcher learns from inotify which folders have changed. A nil one watches nothing.
type watcher struct {
	fd      int
	folders map[int]*folder
	// limit leaves most of the user's watches to editors and other agents.
	limit int
}

// newWatcher returns nil if inotify cannot be had.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return &watcher{fd: fd, folders: map[int]*folder{}, limit: allowed / 8}
}

func (w *watcher) close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}

// add watches a folder, if it can.
func (w *watcher) add(f *folder) {
	if w == nil || f.watch != 0 || len(w.folders) >= w.limit {
		return
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_MOVE_SELF
	watch, err := unix.InotifyAddWatch(w.fd, f.path, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err != nil {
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
		_, _ = unix.InotifyRmWatch(w.fd, uint32(f.watch))
		delete(w.folders, f.watch)
		f.watch = 0
	}
}

// markChanged makes the folders stale that have changed since it was last called.
func (w *watcher) markChanged() {
	var buffer [32 << 10]byte
	for w != nil {
		n, err := unix.Read(w.fd, buffer[:])
		if err == unix.EINTR {
			continue
		} else if err != nil {
			return
		}
		for events := buffer[:n]; len(events) >= unix.SizeofInotifyEvent; {
			field := func(i int) uint32 { return binary.NativeEndian.Uint32(events[4*i:]) }
			watch, mask, nameLength := int(int32(field(0))), field(1), field(3)
			w.note(watch, mask, nameLength > 0)
			events = events[unix.SizeofInotifyEvent+nameLength:]
		}
	}
}

func (w *watcher) note(watch int, mask uint32, ofAnEntry bool) {
	switch f := w.folders[watch]; {
	case mask&unix.IN_Q_OVERFLOW != 0:
		// The notice of a folder's deletion may be among those lost, so each is watched anew.
		for _, f := range w.folders {
			f.stale = true
			w.remove(f)
		}
	case f == nil, mask&unix.IN_ATTRIB != 0 && ofAnEntry:
	case mask&(unix.IN_IGNORED|unix.IN_MOVE_SELF) != 0:
		f.stale = true
		w.remove(f)
	default:
		f.stale = true
	}
}
