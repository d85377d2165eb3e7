package prepare

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// cloneFile makes a new file that shares its blocks with from, where the file system can do that.
func cloneFile(from, to string, perm fs.FileMode) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyBytes(from, to, perm)
}
