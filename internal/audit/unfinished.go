package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/lds/lds/sdk"
)

// statusUnfinished is for a call that is still running, or whose host was killed.
const statusUnfinished = "unfinished"

// startedDir returns the folder that has a file for each call in progress. The
// call's host keeps that file locked. The audit file itself has one line for a call.
func (l Log) startedDir() string { return filepath.Join(filepath.Dir(l.path), "audit-started") }

// Start records that a call has begun. Call forget once its end is in the Log.
func (l Log) Start(r Record) (forget func(), err error) {
	r.Version, r.Status = 1, statusUnfinished
	line, err := sdk.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(l.startedDir(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(l.startedDir(), fmt.Sprintf("%d-", r.Time.UnixNano()))
	if err != nil {
		return nil, err
	}
	// The file is empty until it is locked, so no reader takes it for a dead host's.
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	_, writeErr := file.Write(line)
	return func() {
		_ = os.Remove(file.Name())
		_ = file.Close()
	}, errors.Join(err, writeErr)
}

// CollectUnfinished moves the calls of hosts that were killed into the Log. It
// returns the calls that are still running, oldest first.
func (l Log) CollectUnfinished() (running []Record) {
	entries, _ := os.ReadDir(l.startedDir()) // there is none before the first call
	for _, entry := range entries {
		if r, live := l.collect(filepath.Join(l.startedDir(), entry.Name())); live {
			running = append(running, r)
		}
	}
	return running
}

func (l Log) collect(path string) (r Record, live bool) {
	file, err := os.Open(path)
	if err != nil {
		return r, false
	}
	defer func() { _ = file.Close() }()
	if line, err := io.ReadAll(file); err != nil || json.Unmarshal(line, &r) != nil {
		return r, false
	}
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return r, true
	}
	// The call may have ended since the file was opened, or another reader may have been first.
	if _, err := os.Stat(path); err == nil && l.Append(r) == nil {
		_ = os.Remove(path)
	}
	return r, false
}
