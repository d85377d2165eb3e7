package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A file is a bare descriptor, which spares the system calls that an os.File makes to set itself up.
type file struct {
	fd        int
	top, path string
}

func (t *Tree) open(path string, flags int, mode uint32) (*file, error) {
	f := &file{top: t.top, path: path}
	return f, t.at("open", path, func(dir int, name string) (err error) {
		f.fd, err = unix.Openat(dir, name, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, mode)
		return err
	})
}

func (f *file) Read(p []byte) (int, error) {
	for {
		switch n, err := unix.Read(f.fd, p); {
		case errors.Is(err, unix.EINTR):
		case err == nil && n == 0 && len(p) > 0:
			return 0, io.EOF
		default:
			return max(n, 0), f.failure("read", err)
		}
	}
}

func (f *file) Write(p []byte) (done int, err error) {
	for done < len(p) {
		n, err := unix.Write(f.fd, p[done:])
		done += max(n, 0)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return done, f.failure("write", err)
		}
	}
	return done, nil
}

func (f *file) close() error { return f.failure("close", unix.Close(f.fd)) }

func (f *file) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: filepath.Join(f.top, f.path), Err: err}
}

// Replace is [Tree.Create] in place of any file at path. A reader finds the old one or the new.
func (t *Tree) Replace(path string, mode uint32, fill func(io.Writer) error) error {
	ending := ".lds-" + rand.Text()
	err := t.Create(path+ending, mode, fill)
	if err == nil {
		err = t.at("replace", path, func(dir int, name string) error { return unix.Renameat(dir, name+ending, dir, name) })
	}
	if err != nil {
		_ = t.Remove(path + ending)
	}
	return err
}
