package launch

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const socketDirPrefix = "lds-socket"

// socketDir makes a private folder whose path leaves room for a socket's name.
// The folder is locked until it is removed, which tells it from one that a
// host has left by being killed during a launch.
func socketDir() (dir string, remove func(), err error) {
	const maxParent = 56
	if len(os.TempDir()) <= maxParent {
		dir, _ = os.MkdirTemp("", socketDirPrefix)
	}
	if dir == "" {
		if dir, err = os.MkdirTemp("/tmp", socketDirPrefix); err != nil {
			return "", nil, err
		}
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLock()
	return dir, func() {
		_ = os.RemoveAll(dir)
		_ = lock.Close()
		go sweepSocketDirs(filepath.Dir(dir))
	}, nil
}

func sweepSocketDirs(parent string) {
	dirs, _ := filepath.Glob(filepath.Join(parent, socketDirPrefix+"[0-9]*"))
	for _, dir := range dirs {
		// A new one may not be locked yet.
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Second {
			continue
		}
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(dir)
		}
		_ = lock.Close()
	}
}
