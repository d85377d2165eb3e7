//go:build unix

package files

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// openNoFollow opens the entry name of dir for reading, without following a
// link or waiting for a FIFO's writer. The file is known as path.
func openNoFollow(dir *os.Root, name, path string) (f *os.File, err error) {
	err = withDescriptor(dir, func(at int) error {
		fd, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			f = os.NewFile(uintptr(fd), path)
		}
		return err
	})
	return f, err
}

// openBelow opens the entry at the relative path rel in the folder top, as
// openNoFollow would, and through no link. It takes few system calls, and does
// not tell why it failed.
func openBelow(top, rel, path string) (*os.File, bool) {
	const flags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Open(top, flags|unix.O_DIRECTORY, 0)
	for err == nil && rel != "" {
		var name string
		name, rel, _ = strings.Cut(rel, "/")
		dir, kind := fd, 0
		if rel != "" {
			kind = unix.O_DIRECTORY
		}
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|kind, 0)
		_ = unix.Close(dir)
	}
	if err != nil {
		return nil, false
	}
	_ = unix.SetNonblock(fd, false) // or package os would try to poll it
	return os.NewFile(uintptr(fd), path), true
}

// renameAt renames between two handles, which os.Root cannot.
func renameAt(from *os.Root, oldName string, to *os.Root, newName string) error {
	return withDescriptor(from, func(source int) error {
		return withDescriptor(to, func(target int) error { return unix.Renameat(source, oldName, target, newName) })
	})
}

func withDescriptor(dir *os.Root, do func(fd int) error) error {
	f, err := dir.OpenFile(".", os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return do(int(f.Fd()))
}

// keepOwner gives f the owner and group of old, where the user may do that.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}
