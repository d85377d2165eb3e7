package disk

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func renameNoReplace(from int, name string, to int, newName string) error {
	return unix.Renameat2(from, name, to, newName, unix.RENAME_NOREPLACE)
}

func exchange(dir int, name, other string) error {
	return unix.Renameat2(dir, name, dir, other, unix.RENAME_EXCHANGE)
}

// Identity returns a text that stays with a folder when it is renamed, and that
// no later folder gets. It is empty if the file system keeps no birth time.
func Identity(path string) string {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}

// HasWriter reports whether some process has f open for writing. The kernel
// grants a read lease only if none has.
func HasWriter(f *os.File) bool {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

// SyncAll writes all that is pending on d's file system to the disk.
func (d *Dir) SyncAll() error { return unix.Syncfs(d.fd) }
