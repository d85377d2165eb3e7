//go:build unix

package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Lock takes the exclusive lock at path, which it creates, waiting until ctx
// ends. It excludes goroutines as well as processes, and is freed if its
// holder dies. It is not reentrant. Waiting takes no processor time, and on
// Linux the lock goes to those who wait in the order that they came.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, unix.EISDIR) {
		file, err = os.Open(path) // enough to lock it, though not to queue for it
	}
	if err == nil {
		err = lockFile(ctx, file)
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for the lock %s: %w", path, err)
	}
	return func() { release(file) }, nil
}

// lockFile locks file, or else closes it.
func lockFile(ctx context.Context, file *os.File) error {
	if ctx.Err() != nil {
		_ = file.Close()
		return ctx.Err()
	}
	fd := file.Fd()
	place := joinQueue(fd)
	if place.isFirst() && unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB) == nil {
		place.leave()
		return nil
	}
	// The kernel's wait cannot be interrupted, so it is left to a goroutine.
	locked := make(chan error, 1)
	go func() {
		place.awaitTurn()
		locked <- uninterrupted(func() error { return unix.Flock(int(fd), unix.LOCK_EX) })
	}()
	select {
	case err := <-locked:
		place.leave()
		if err != nil {
			_ = file.Close()
		}
		return err
	case <-ctx.Done():
		place.leave()
		go func() {
			<-locked
			release(file)
		}()
		return ctx.Err()
	}
}

// release unlocks before it closes, since a child that is being started shares the file for a moment.
func release(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	_ = file.Close()
}

// uninterrupted repeats a system call that a signal has cut short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
