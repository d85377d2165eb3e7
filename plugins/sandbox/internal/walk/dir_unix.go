//go:build unix

package walk

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// readFlags open an entry without following a link or waiting on a FIFO.
const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

// A dir is an open folder, which closes when its last holder lets go.
type dir struct {
	file    *os.File
	fd      int
	holders atomic.Int32
}

func newDir(f *os.File) *dir {
	d := &dir{file: f, fd: int(f.Fd())}
	d.holders.Store(1)
	return d
}

func (d *dir) release() {
	if d.holders.Add(-1) == 0 {
		_ = d.file.Close()
	}
}

// child opens the folder name in d, which is known as path.
func (d *dir) child(name, path string) (*dir, error) {
	fd, err := openAt(d.fd, name, readFlags&^unix.O_NONBLOCK|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return newDir(os.NewFile(uintptr(fd), path)), nil
}

func (d *dir) list() ([]fs.DirEntry, error) {
	entries, err := d.file.ReadDir(0)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func openAt(at int, name string, flags int) (int, error) {
	for {
		if fd, err := unix.Openat(at, name, flags, 0); err != unix.EINTR {
			return fd, err
		}
	}
}

// A File is a bare descriptor. An os.File would add system calls and garbage
// to each of the thousands that a search opens.
type File int

// Open opens the entry for reading. It is valid during the visit, or while held.
func (e Entry) Open() (File, error) {
	fd, err := openAt(e.dir.fd, e.Name, readFlags)
	return File(fd), err
}

// ReadAt makes one read, and takes a short one for the end of the file.
func (f File) ReadAt(p []byte, offset int64) (int, error) {
	for {
		n, err := unix.Pread(int(f), p, offset)
		switch {
		case err == unix.EINTR:
		case err == nil && n < len(p):
			return n, io.EOF
		default:
			return max(n, 0), err
		}
	}
}

// Close closes the file.
func (f File) Close() error { return unix.Close(int(f)) }
