// Package audit keeps a bounded record of every tool call.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// maxFileSize is the size at which the file takes the place of the one before it.
const maxFileSize = 4 << 20

// A Record is one line of the audit file.
type Record struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Owner   string    `json:"owner"`
	Session string    `json:"session,omitempty"`
	Root    string    `json:"root,omitempty"`
	Project string    `json:"project,omitempty"`
	Tool    string    `json:"tool"`
	Effect  string    `json:"effect,omitempty"`
	// Caller is the tool that made the call, if the client did not.
	Caller string `json:"caller,omitempty"`
	// Status is "ok", an error code, "unfinished", or [StatusRunEnded].
	Status     string          `json:"status"`
	DurationMS float64         `json:"duration_ms"`
	Input      json.RawMessage `json:"input"`
	// Run is the run that the call made, if it made one.
	Run *Run `json:"run,omitempty"`
	// Refused has a sentence for each thing that the call was refused.
	Refused []string `json:"refused,omitempty"`
	// Requests has the ids of the requests that the call left pending.
	Requests []string `json:"requests,omitempty"`
}

// StatusRunEnded marks a Record that is no call, but the end of a run that outlasted its call.
const StatusRunEnded = "run_ended"

// A Run is how a program stood when its call ended.
type Run struct {
	ID string `json:"id"`
	// Status is a few words, such as "exit code 2" or "running".
	Status   string `json:"status"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// Remarks are what lds told the agent at the end of the output: refusals, and other news of the run.
	Remarks []string `json:"remarks,omitempty"`
}

// A Log is the audit file, which all of a user's hosts share.
type Log struct{ path string }

// Open returns the Log in a state folder. It touches no file.
func Open(stateDir string) Log { return Log{path: filepath.Join(stateDir, "audit.jsonl")} }

// Paths returns those that change when a call begins or ends.
func (l Log) Paths() []string { return []string{l.path, l.startedDir()} }

func (l Log) previous() string { return l.path + ".1" }

// Append adds a record, in one write so that hosts do not interleave.
func (l Log) Append(r Record) error {
	r.Version = 1
	line, err := sdk.Marshal(r)
	if err != nil {
		return err
	}
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(l.path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(l.path), 0o700) == nil {
		file, err = os.OpenFile(l.path, flags, 0o600)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	if info, statErr := file.Stat(); statErr == nil && info.Size() > maxFileSize {
		err = errors.Join(err, l.rotate())
	}
	return errors.Join(err, file.Close())
}

func (l Log) rotate() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	unlock, err := store.Lock(ctx, l.path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(l.path); err == nil && info.Size() > maxFileSize {
		return os.Rename(l.path, l.previous())
	}
	return nil // another host was first
}
