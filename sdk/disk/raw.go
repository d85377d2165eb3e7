//go:build unix

package disk

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// A RawFile is a bare descriptor. An os.File would add system calls and garbage
// to each of the thousands that a search opens.
type RawFile int

// OpenRaw opens the entry name for reading.
func (d *Dir) OpenRaw(name string) (RawFile, error) {
	fd, err := openAt(d.fd, name, readFlags, 0)
	return RawFile(fd), err
}

// ReadAt makes one read, and takes a short one for the end of the file.
func (f RawFile) ReadAt(p []byte, offset int64) (int, error) {
	for {
		n, err := unix.Pread(int(f), p, offset)
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && n < len(p):
			return n, io.EOF
		default:
			return max(n, 0), err
		}
	}
}

// Close closes the file.
func (f RawFile) Close() error { return unix.Close(int(f)) }
