package store

import "golang.org/x/sys/unix"

// A queuePlace is a place in the queue for a lock. flock alone lets a newcomer
// overtake those who wait. So each first locks the byte of the file whose offset
// is the time, and waits until all earlier bytes are free. The kernel keeps such
// locks apart from flock's, and frees them when their holder dies.
//
// The queue only makes the lock fair. Where it cannot be kept, the offset is 0.
type queuePlace struct {
	fd     uintptr
	offset int64
}

func joinQueue(fd uintptr) queuePlace {
	var system unix.Statfs_t
	var now unix.Timespec
	if unix.Fstatfs(int(fd), &system) != nil || unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) != nil {
		return queuePlace{}
	}
	// Network file systems make a flock out of byte locks, so the queue would block it.
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
	default:
		return queuePlace{}
	}
	p := queuePlace{fd, now.Nano()}
	if p.set(unix.F_OFD_SETLK, unix.F_WRLCK, p.offset, 1) != nil {
		return queuePlace{}
	}
	return p
}

const zfsMagic = 0x2fc12fc1

func (p queuePlace) set(command int, kind int16, start, length int64) error {
	return unix.FcntlFlock(p.fd, command, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

func (p queuePlace) isFirst() bool {
	earlier := unix.Flock_t{Type: unix.F_RDLCK, Len: p.offset}
	return p.offset == 0 || unix.FcntlFlock(p.fd, unix.F_OFD_GETLK, &earlier) != nil || earlier.Type == unix.F_UNLCK
}

func (p queuePlace) awaitTurn() {
	if p.offset > 0 {
		_ = uninterrupted(func() error { return p.set(unix.F_OFD_SETLKW, unix.F_RDLCK, 0, p.offset) })
		_ = p.set(unix.F_OFD_SETLK, unix.F_UNLCK, 0, p.offset)
	}
}

func (p queuePlace) leave() {
	if p.offset > 0 {
		_ = p.set(unix.F_OFD_SETLK, unix.F_UNLCK, p.offset, 1)
	}
}
