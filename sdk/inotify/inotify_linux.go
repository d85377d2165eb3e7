package inotify

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// ErrNotWatched means that a folder's changes cannot be known from a queue, and the caller must look for itself.
var ErrNotWatched = errors.New("the folder is on a shared file system, or too many are watched")

// An Event is one change. Name is the entry that changed, or "" if the watched folder itself did.
type Event struct {
	Watch int32
	Mask  uint32
	Name  string
}

// A Queue holds watches and their events. It is not safe for concurrent use.
type Queue struct {
	fd      int
	watches map[int32]bool
	// inUse counts the watches of all queues that share a limit with this one.
	inUse *atomic.Int64
}

// inUse counts the watches of the queues that Open has made.
var inUse atomic.Int64

// maxWatches leaves most of the user's watches to editors, dev servers and other agents.
var maxWatches = sync.OnceValue(func() int64 {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return limit / 8
})

// Open returns a new queue, or nil if the OS has none to give. Such queues share one limit on their watches.
func Open() *Queue { return open(&inUse) }

// OpenWithOwnLimit is Open for a queue that must neither take the others' watches nor go short for them.
func OpenWithOwnLimit() *Queue { return open(new(atomic.Int64)) }

func open(inUse *atomic.Int64) *Queue {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Queue{fd: fd, watches: map[int32]bool{}, inUse: inUse}
}

// Add watches the folder dir for the events in mask, and returns the number of the watch.
// A folder has one number, under whatever name it is added.
func (q *Queue) Add(dir string, mask uint32) (int32, error) {
	if q.inUse.Load() >= maxWatches() {
		return 0, ErrNotWatched
	}
	id, err := unix.InotifyAddWatch(q.fd, dir, mask|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err != nil {
		return 0, err
	}
	watch := int32(id)
	if q.watches[watch] {
		return watch, nil
	}
	q.watches[watch] = true
	q.inUse.Add(1)
	if isShared(dir) {
		q.Remove(watch)
		return 0, ErrNotWatched
	}
	return watch, nil
}

// isShared reports whether dir may be changed without this kernel's knowledge, as on a network share or in a
// folder that a virtual machine shares.
func isShared(dir string) bool {
	const zfs, bcachefs = 0x2fc12fc1, 0xca451a4e
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return true
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, bcachefs:
		return false
	}
	return true
}

// Remove ends a watch.
func (q *Queue) Remove(watch int32) {
	_, _ = unix.InotifyRmWatch(q.fd, uint32(watch)) // a deleted folder's watch has ended already
	q.forget(watch)
}

func (q *Queue) forget(watch int32) {
	if q.watches[watch] {
		delete(q.watches, watch)
		q.inUse.Add(-1)
	}
}

// Drain passes each queued event to handle, and reports whether none was lost.
func (q *Queue) Drain(handle func(Event)) (complete bool) {
	// A program that never stops writing must not keep Drain from returning.
	const maxReads = 4096
	complete = true
	var buffer [16 << 10]byte
	for range maxReads {
		n, err := unix.Read(q.fd, buffer[:])
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for data := buffer[:n]; len(data) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
			event := Event{
				Watch: int32(binary.NativeEndian.Uint32(data)),
				Mask:  binary.NativeEndian.Uint32(data[4:]),
				Name:  string(bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00")),
			}
			data = data[end:]
			complete = complete && event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
			if event.Mask&unix.IN_IGNORED != 0 {
				q.forget(event.Watch)
			}
			handle(event)
		}
	}
	return false
}

// Close ends all watches.
func (q *Queue) Close() {
	q.inUse.Add(-int64(len(q.watches)))
	// Closing makes the kernel wait for some milliseconds.
	go func() { _ = unix.Close(q.fd) }()
}
