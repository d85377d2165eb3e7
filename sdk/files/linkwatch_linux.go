package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A folderWatch is an inotify queue. The kernel adds an event before the system
// call that caused it returns, so reading what is queued misses nothing.
type folderWatch struct {
	fd      int
	folders map[int32]string
}

// maxWatches leaves most of the user's watches to editors and dev servers.
var maxWatches = sync.OnceValue(func() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return min(limit/8, 2*maxFolders)
})

// newFolderWatch returns nil if the OS has none to give.
func newFolderWatch() *folderWatch {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &folderWatch{fd: fd, folders: map[int32]string{}}
}

// add reports whether every entry that comes into dir will be seen. On a network
// share, or a folder that a virtual machine shares, some would not be.
func (w *folderWatch) add(dir string) bool {
	const mask = unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_CREATE | unix.IN_MOVE | unix.IN_MOVE_SELF
	id, err := unix.InotifyAddWatch(w.fd, dir, mask)
	if err != nil {
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
	}
	w.folders[int32(id)] = dir
	var disk unix.Statfs_t
	if len(w.folders) > maxWatches() || unix.Statfs(dir, &disk) != nil {
		return false
	}
	kind := uint32(disk.Type)
	return kind == unix.EXT4_SUPER_MAGIC || kind == unix.XFS_SUPER_MAGIC || kind == unix.BTRFS_SUPER_MAGIC ||
		kind == unix.TMPFS_MAGIC || kind == unix.OVERLAYFS_SUPER_MAGIC
}

// arrivals returns the paths that have been made or moved in since the last call.
// complete is false if that does not tell all, as when a folder has been renamed.
func (w *folderWatch) arrivals() (paths map[string]bool, complete bool) {
	// The first watch is that of the top, which has no parent to tell of a new one.
	const firstWatch, maxReads = 1, 256
	paths = map[string]bool{}
	var buffer [4096]byte
	for range maxReads {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil {
			return paths, errors.Is(err, unix.EAGAIN)
		}
		for events := buffer[:n]; len(events) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(events, binary.NativeEndian, &event)
			name := bytes.TrimRight(events[size:][:event.Len], "\x00")
			events = events[size+int(event.Len):]
			switch {
			case event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT|unix.IN_MOVE_SELF) != 0:
				return nil, false
			case event.Mask&unix.IN_IGNORED != 0 && event.Wd == firstWatch:
				return nil, false
			case event.Mask&unix.IN_IGNORED != 0:
				delete(w.folders, event.Wd)
			case event.Mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
				paths[filepath.Join(w.folders[event.Wd], string(name))] = true
			}
		}
	}
	return nil, false
}

func (w *folderWatch) close() { _ = unix.Close(w.fd) }
