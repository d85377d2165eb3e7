package disk

import (
	"cmp"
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

// HasWriter reports whether some process is known to have f open for writing.
func HasWriter(f *os.File) bool { return errors.Is(tryLease(f), unix.EAGAIN) }

// MayHaveWriter is [HasWriter], but is also true where that cannot be told.
func MayHaveWriter(f *os.File) bool { return tryLease(f) != nil }

// tryLease takes a read lease and gives it back. The kernel grants one only if the file has no writer.
func tryLease(f *os.File) error {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return err
}

// SyncAll writes all that is pending on d's file system to the disk.
func (d *Dir) SyncAll() error { return unix.Syncfs(d.fd) }

// Below opens the folder at the relative path rel, through no link. It is quicker
// than [Dir.Child] for each name, and the folder can be listed only by Child(".").
func (d *Dir) Below(rel string) (*Dir, error) {
	how := unix.OpenHow{
		Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH,
	}
	rel = cmp.Or(rel, ".")
	fd, err := unix.Openat2(d.fd, rel, &how)
	if err != nil {
		return nil, d.explain("open", rel, err)
	}
	return &Dir{fd: fd, path: d.join(rel)}, nil
}

// Clone makes newName in the folder to a copy of the file name that shares its
// blocks. It fails on a file system that cannot do that.
func (d *Dir) Clone(name string, to *Dir, newName string) error {
	source, err := d.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	clone, err := to.CreateRaw(newName, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(unix.IoctlFileClone(int(clone), int(source.Fd())), clone.Close()); err != nil {
		_ = to.Remove(newName)
	}
	return d.explain("clone", name, err)
}

// IsOlder reports whether the entry at path is known to have been made before the time nanos.
func IsOlder(path string, nanos int64) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	return err == nil && stat.Mask&unix.STATX_BTIME != 0 && stat.Btime.Sec*1e9+int64(stat.Btime.Nsec) < nanos
}
