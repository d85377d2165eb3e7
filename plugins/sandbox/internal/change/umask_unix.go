//go:build unix

package change

import (
	"io/fs"
	"syscall"
)

// umask can be read only by setting it, which is safe before main starts.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0o022)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()
