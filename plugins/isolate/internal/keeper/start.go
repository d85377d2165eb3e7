package keeper

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk/store"
)

// Start starts cmd, which runs [Main] on dir, and returns when the keeper answers.
func Start(cmd *exec.Cmd, dir string) (*Address, error) {
	removeAbandoned(filepath.Dir(dir))
	_ = os.Remove(filepath.Join(dir, "socket")) // a keeper that was killed leaves its own
	said, err := cmd.StdoutPipe()
	if err = errors.Join(err, os.MkdirAll((&Address{Dir: dir}).TempDir(), 0o700)); err != nil {
		return nil, err
	}
	_ = os.WriteFile(
		filepath.Join(dir, store.UserFilesMark),
		nil,
		0o600,
	) // a full disk must not stop the runs that would free it
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_, _ = bufio.NewReader(said).ReadString('\n')
	go func() { _ = cmd.Wait() }()
	if address := Find(dir); address != nil {
		return address, nil
	}
	return nil, errors.New("the keeper of the temp folder did not start")
}

// Find returns the address of the keeper in dir, or nil if none answers there.
func Find(dir string) *Address {
	address := &Address{Dir: dir}
	conn, err := address.send(request{Describe: true})
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	if json.NewDecoder(conn).Decode(address) != nil || address.PID == 0 {
		return nil
	}
	if address.OwnProcesses {
		address.PID = peerPID(conn) // the keeper knows only the id that it has inside
	}
	if _, err := os.Stat(address.TempDir()); err != nil {
		return nil
	}
	return address
}

// IsServing reports whether the keeper still runs, and still has its temp folder. It is quicker than [Find].
func (a *Address) IsServing() bool {
	if held, err := lock(a.Dir); !errors.Is(err, unix.EWOULDBLOCK) {
		_ = held.Close()
		return false
	}
	_, err := os.Stat(a.TempDir())
	return err == nil && unix.Kill(a.PID, 0) == nil
}

// Stop ends the keeper, and waits a moment for it to remove its folder.
func (a *Address) Stop() {
	conn, err := a.send(request{Stop: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, conn)
}

// lock returns dir, open and locked. A keeper holds its own so.
func lock(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// removeAbandoned removes the folders in parent that no keeper holds, as after a power cut.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		// A new folder may be that of a keeper which is about to lock it.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if left, err := lock(filepath.Join(parent, entry.Name())); err == nil {
			RemoveAll(left.Name())
			_ = left.Close()
		}
	}
}
