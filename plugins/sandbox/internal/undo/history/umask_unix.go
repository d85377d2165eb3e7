//go:build unix

package history

import (
	"io/fs"
	"syscall"
)

// Umask is that of the process. It can be read only by setting it, which is
// safe before main starts.
var Umask = func() fs.FileMode {
	mask := syscall.Umask(0o022)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()
