package roots

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// isKnownReal reports whether the kernel finds no symlink in as much of the absolute path as exists.
// That takes one lookup, where a look at each part takes as many as the path has parts.
func isKnownReal(path string) bool {
	if isFiltered() {
		return false
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	_ = unix.Close(fd)
	return true
}

// isFiltered reports whether the process has a seccomp filter. That of the recorder must stop every openat2.
var isFiltered = sync.OnceValue(func() bool {
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err == nil && mode != unix.SECCOMP_MODE_DISABLED
})
