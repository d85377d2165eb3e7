package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const watchMask = unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK |
	unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB

// events is an inotify queue. The kernel adds an event before the system call
// that caused it returns, so reading what is queued misses nothing. It is read
// only when a snapshot is taken, which is why no library that waits is used.
type events struct {
	fd      int
	folders map[int32]string
}

// watches counts those of this process.
var watches atomic.Int64

// maxWatches leaves most of the user's watches to editors and dev servers.
var maxWatches = sync.OnceValue(func() int64 {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return limit / 8
})

func openEvents() *events {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &events{fd: fd, folders: map[int32]string{}}
}

// watch reports whether changes in dir will be seen from now on.
func (e *events) watch(dir string) bool {
	id, err := unix.InotifyAddWatch(e.fd, dir, watchMask)
	if err != nil {
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) // its parent has an event then
	}
	_, known := e.folders[int32(id)]
	e.folders[int32(id)] = dir
	return known || watches.Add(1) <= maxWatches() && isLocal(dir)
}

// isLocal reports whether all changes in dir pass through this kernel, as they
// do not on a network share or in a folder that a virtual machine shares.
func isLocal(dir string) bool {
	const zfs, bcachefs = 0x2fc12fc1, 0xca451a4e
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, bcachefs:
		return true
	}
	return false
}

// drain adds the queued events to changed, and reports whether none was lost.
func (e *events) drain(changed *changedFolders) (complete bool) {
	complete = true
	var buffer [16 << 10]byte
	// A program that never stops writing must not keep the queue from ending.
	for range 4096 {
		n, err := unix.Read(e.fd, buffer[:])
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for data := buffer[:n]; len(data) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
			name := bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00")
			data = data[end:]
			complete = complete && mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
			e.handle(id, mask, name, changed)
		}
	}
	return false
}

func (e *events) handle(id int32, mask uint32, name []byte, changed *changedFolders) {
	dir, known := e.folders[id]
	if !known {
		return
	}
	changed.add(dir)
	switch {
	case mask&unix.IN_IGNORED != 0:
		delete(e.folders, id)
		watches.Add(-1)
	case mask&unix.IN_ISDIR != 0 && mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
		changed.arrived[filepath.Join(dir, string(name))] = true
	}
}

func (e *events) close() {
	watches.Add(-int64(len(e.folders)))
	// Closing makes the kernel wait for some milliseconds.
	go func() { _ = unix.Close(e.fd) }()
}
