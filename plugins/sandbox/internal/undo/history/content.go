package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/store"
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Copy is io.Copy that stops when ctx ends, and makes no garbage.
func Copy(ctx context.Context, to io.Writer, from io.Reader) (copied int64, err error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for ctx.Err() == nil {
		n, readErr := from.Read(buffer[:])
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return copied, err
			}
			copied += int64(n)
		}
		if errors.Is(readErr, io.EOF) {
			return copied, nil
		}
		if readErr != nil {
			return copied, readErr
		}
	}
	return copied, ctx.Err()
}

// Checked wraps open, so that content whose sum is not want ends in an error
// that names source. Damaged content is then never put in place of a file.
func Checked(source string, want Sum, open func() (io.ReadCloser, error)) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		content, err := open()
		if err != nil {
			return nil, err
		}
		return &checkedReader{ReadCloser: content, source: source, want: want, sum: sha256.New()}, nil
	}
}

type checkedReader struct {
	io.ReadCloser
	source string
	want   Sum
	sum    hash.Hash
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && Sum(r.sum.Sum(nil)) != r.want {
		err = sdk.Errorf(store.CodeUnreadable, "the saved content in %s is damaged", r.source)
	}
	return n, err
}

// ReadAt checks nothing. It is for [TailSum].
func (r *checkedReader) ReadAt(p []byte, offset int64) (int, error) {
	if file, ok := r.ReadCloser.(io.ReaderAt); ok {
		return file.ReadAt(p, offset)
	}
	return 0, errors.ErrUnsupported
}

// A section is a part of a file, which it closes.
type section struct {
	*io.SectionReader
	io.Closer
}

// OpenPart returns a [State.Open] for size bytes of the file at the trusted path.
func OpenPart(path string, offset, size int64) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		return section{io.NewSectionReader(disk.RawFile(fd), offset, size), disk.RawFile(fd)}, nil
	}
}
