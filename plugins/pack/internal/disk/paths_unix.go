package disk

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk"
)

// OpenRegular opens a file for reading. It refuses any other kind, such as a FIFO, at once.
func OpenRegular(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a regular file; name a pack", path)
	}
	return f, nil
}

// Exists reports whether there is anything at path, if only a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Nearest returns the absolute path, or the closest one above it, that exists.
func Nearest(path string) string {
	for !Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
