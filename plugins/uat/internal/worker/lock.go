package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk/store"
)

const pidFile = ".worker.lock"

var errTaken = errors.New("another worker has this queue")

// lock makes this the queue's only worker. Workers of lds are kept apart by a
// lock of the kernel's. The file with our pid is for the bridge's worker.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	held := flock.New(filepath.Join(dir, ".worker.flock"))
	free, err := held.TryLock()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, pidFile)
	data, _ := os.ReadFile(path)
	if pid, _ := strconv.Atoi(strings.TrimSpace(string(data))); !free || isBridgeWorker(ctx, pid) {
		err = fmt.Errorf("%w; its pid is in %s", errTaken, path)
	} else {
		err = store.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644)
	}
	if err != nil {
		_ = held.Close()
		return nil, err
	}
	return func() {
		_ = os.Remove(path)
		_ = held.Close()
	}, nil
}

// isBridgeWorker tells a live worker from a process that was given a dead one's pid.
func isBridgeWorker(ctx context.Context, pid int) bool {
	if pid <= 0 || pid == os.Getpid() || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	command, err := exec.CommandContext(ctx, "ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	return errors.Is(err, exec.ErrNotFound) || strings.Contains(string(command), "uat-worker")
}
