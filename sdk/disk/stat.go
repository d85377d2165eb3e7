//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp is the part of a file's status that changes whenever its content
// does. Times are in nanoseconds.
type Stamp struct {
	Inode            uint64
	Size             int64
	Modified, Change int64
}

// Recent reports whether the file changed so shortly before now that another
// change could leave the Stamp as it is. File systems have coarse clocks.
func (s Stamp) Recent(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.Change%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return now.UnixNano()-s.Change < int64(tick)
}

// Info describes an entry.
type Info struct {
	Stamp
	// Time is Modified, for years that nanoseconds cannot count.
	Time         time.Time
	Mode         fs.FileMode
	Owner, Group int
	// Shared means that the file has other hard links.
	Shared bool
}

// Stat describes the entry name, or with "." the folder itself.
func (d *Dir) Stat(name string) (Info, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return Info{}, d.explain("stat", name, err)
	}
	return infoOf(&stat), nil
}

// StampOf returns the Stamp of what the trusted path leads to, or the zero Stamp.
func StampOf(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return infoOf(&stat).Stamp
}

// IsAbsent reports whether err says that nothing is at a path.
func IsAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// IsFull reports whether err says that a disk or a quota is full.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func infoOf(stat *unix.Stat_t) Info {
	mode := ModeOf(uint32(stat.Mode)) //nolint:unconvert // Mode is narrower on macOS
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	case unix.S_IFIFO:
		mode |= fs.ModeNamedPipe
	default:
		mode |= fs.ModeDevice
	}
	return Info{
		Stamp:  Stamp{Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim.Nano(), Change: stat.Ctim.Nano()},
		Mode:   mode,
		Time:   time.Unix(stat.Mtim.Unix()),
		Owner:  int(stat.Uid),
		Group:  int(stat.Gid),
		Shared: mode.IsRegular() && stat.Nlink > 1,
	}
}

// UnixMode returns the permission bits of mode as the OS numbers them.
func UnixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	if mode&fs.ModeSetuid != 0 {
		bits |= unix.S_ISUID
	}
	if mode&fs.ModeSetgid != 0 {
		bits |= unix.S_ISGID
	}
	if mode&fs.ModeSticky != 0 {
		bits |= unix.S_ISVTX
	}
	return bits
}

// ModeOf is the inverse of [UnixMode].
func ModeOf(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	if bits&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if bits&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if bits&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// IsOtherKind reports whether err says that an entry was not of the kind that
// it was opened as.
func IsOtherKind(err error) bool { return errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EINVAL) }

// IsOtherDisk reports whether err says that a rename would cross file systems.
func IsOtherDisk(err error) bool { return errors.Is(err, unix.EXDEV) }

// Has reports whether d has an entry of that name.
func (d *Dir) Has(name string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil
}
