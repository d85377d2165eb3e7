package claims

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk/store"
)

// ErrHeld means that another process already keeps the owner live.
var ErrHeld = errors.New("the owner is held by another process")

// Hold keeps owner live until release is called or this process dies. The
// host calls it for each of its agents.
func Hold(ctx context.Context, stateDir, owner string) (release func(), err error) {
	// Files are made and swept under one lock, so that none is swept between
	// its making and its locking.
	dir := filepath.Dir(leasePath(stateDir, owner))
	unlock, err := store.Lock(ctx, filepath.Join(dir, ".lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name != ".lock" && !Live(stateDir, name) {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
	if Live(stateDir, owner) {
		return nil, ErrHeld
	}
	lease := flock.New(leasePath(stateDir, owner))
	// A probe by Live holds the new file for a moment at most.
	if _, err := lease.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(lease.Path())
		_ = lease.Close()
	}, nil
}

// Live reports whether some process holds owner. When that cannot be told, it
// says yes, so that nobody's work is taken by mistake.
func Live(stateDir, owner string) bool {
	probe := flock.New(leasePath(stateDir, owner), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

func leasePath(stateDir, owner string) string { return filepath.Join(stateDir, "owners", owner) }
