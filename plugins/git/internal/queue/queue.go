// Package queue holds the landings of one repository that are waiting, across
// processes and in the order that they came.
//
// Each landing has a numbered file, its ticket, which it keeps locked. The kernel
// frees the lock of a process that dies, and so that landing's place. One landing
// at a time leads: it works for all that wait, and writes a Status beside each ticket.
package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk/store"
)

const (
	ticketSuffix = ".ticket"
	statusSuffix = ".status"
	// formatVersion is that of tickets and their statuses.
	formatVersion = 2
)

// A Queue is the folder of one repository's tickets.
type Queue struct{ dir string }

// Open returns the Queue of the repository whose shared git folder is commonDir. It touches no file.
func Open(stateDir, commonDir string) Queue {
	return Queue{dir: filepath.Join(stateDir, "git", "queues", store.Key(commonDir))}
}

// A Place is a landing in the Queue, as any process sees it.
type Place struct {
	Entry
	path string
}

// Join takes the last place. The caller must Leave.
func (q Queue) Join(ctx context.Context, entry Entry) (*Ticket, error) {
	unlock, err := store.Lock(ctx, filepath.Join(q.dir, ".lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	last := 0
	for _, path := range q.files(ticketSuffix) {
		if !held(path) {
			_ = os.Remove(path)
			continue
		}
		number, _, _ := strings.Cut(filepath.Base(path), "-")
		last, _ = strconv.Atoi(number)
	}
	for _, path := range q.files(statusSuffix) {
		if !held(strings.TrimSuffix(path, statusSuffix)) {
			_ = os.Remove(path)
		}
	}
	entry.Version = formatVersion
	data, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	// Numbers start again in an empty queue. The random part keeps each name unique.
	path := filepath.Join(q.dir, fmt.Sprintf("%012d-%s%s", last+1, rand.Text(), ticketSuffix))
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	t := &Ticket{Place: Place{Entry: entry, path: path}, queue: q}
	t.unlock, err = store.Lock(ctx, path)
	return t, err
}

// Places returns the landings whose processes are alive, in order.
func (q Queue) Places() []Place {
	var places []Place
	for _, path := range q.files(ticketSuffix) {
		place := Place{path: path}
		if data, _ := os.ReadFile(path); json.Unmarshal(data, &place.Entry) == nil && held(path) {
			places = append(places, place)
		}
	}
	return places
}

// Waiting returns those of the Places that have no outcome yet.
func (q Queue) Waiting() []Place {
	var waiting []Place
	for _, place := range q.Places() {
		if place.Status().Outcome == nil {
			waiting = append(waiting, place)
		}
	}
	return waiting
}

// files returns the paths of the queue's files that end in suffix, in order.
func (q Queue) files(suffix string) []string {
	entries, _ := os.ReadDir(q.dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(q.dir, entry.Name()))
		}
	}
	return paths
}

// held reports whether a ticket is locked. When that cannot be told, it says yes.
func held(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, os.ErrNotExist)
}

// ID tells the landing from any other.
func (p Place) ID() string { return strings.TrimSuffix(filepath.Base(p.path), ticketSuffix) }

// Alive reports whether its agent still waits for the landing.
func (p Place) Alive() bool { return held(p.path) }

// Status returns how far the landing has come.
func (p Place) Status() Status {
	status := Status{State: Waiting}
	if data, err := os.ReadFile(p.path + statusSuffix); err == nil {
		_ = json.Unmarshal(data, &status) // it is written whole
	}
	return status
}

// SetStatus replaces the landing's status. It is not synced to disk, since no ticket outlasts its process.
func (p Place) SetStatus(status Status) error {
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(p.path), ".status-"+rand.Text())
	if err = os.WriteFile(temp, data, 0o600); err == nil {
		err = os.Rename(temp, p.path+statusSuffix)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
