package queue

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lds/lds/sdk/store"
)

// A test's JSON holds its passwords, and a screenshot may show them, so both are for their owner alone.
const (
	privateFile   = 0o600
	privateFolder = 0o700
)

const ignoreAll = "# Tests can hold passwords. Delete this file to let git see them.\n*\n"

// makePrivateFolder makes the folder of a state, which git ignores. If the folder is there and every user may
// look into it, it is closed to them.
func makePrivateFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// This makes the missing folders, for their owner alone.
		return store.WriteFile(filepath.Join(dir, ".gitignore"), []byte(ignoreAll), privateFile)
	case err != nil:
		return err
	case !info.IsDir():
		return &fs.PathError{Op: "open", Path: dir, Err: syscall.ENOTDIR}
	case info.Mode().Perm()&0o007 != 0:
		// This fails in another user's folder, or on a disk without permissions, where the queue must still work.
		_ = os.Chmod(dir, privateFolder)
	}
	return nil
}
