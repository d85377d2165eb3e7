package disk

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Eager returns a writer to f that starts each write on its way to the disk,
// so that a final Sync has little left to wait for.
func Eager(f *os.File) io.Writer { return eager{f} }

type eager struct{ f *os.File }

func (e eager) Write(p []byte) (int, error) {
	n, err := e.f.Write(p)
	_ = unix.SyncFileRange(int(e.f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
	return n, err
}
