//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// A RawFile is a bare descriptor. An os.File would add system calls and garbage
// to each of the thousands that a search opens.
type RawFile int

// OpenRaw opens the entry name for reading.
func (d *Dir) OpenRaw(name string) (RawFile, error) {
	fd, err := openAt(d.fd, name, readFlags, 0)
	return RawFile(fd), d.explain("open", name, err)
}

// CreateRaw is [Dir.Create] for a RawFile.
func (d *Dir) CreateRaw(name string, perm fs.FileMode) (RawFile, error) {
	fd, err := openAt(d.fd, name, createFlags, UnixMode(perm))
	return RawFile(fd), d.explain("create", name, err)
}

// Read implements [io.Reader].
func (f RawFile) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(f), p)
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && n == 0 && len(p) > 0:
			return 0, io.EOF
		default:
			return max(n, 0), err
		}
	}
}

// Write implements [io.Writer].
func (f RawFile) Write(p []byte) (done int, _ error) {
	for done < len(p) {
		n, err := unix.Write(int(f), p[done:])
		done += max(n, 0)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return done, err
		}
	}
	return done, nil
}

// Stat describes the file.
func (f RawFile) Stat() (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(f), &stat)
	return infoOf(&stat), err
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
