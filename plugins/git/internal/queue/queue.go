// Package queue makes the landings of one repository take turns, across
// processes and in the order that they came.
//
// Each landing has a numbered file, its ticket, which it keeps locked. The kernel
// frees the lock of a process that dies, and so that landing's place.
package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lds/lds/sdk/store"
)

const (
	ticketSuffix = ".ticket"
	// recountEvery is the time between two counts of the landings ahead.
	recountEvery = 500 * time.Millisecond
)

// An Entry describes a landing to those who look at the queue.
type Entry struct {
	Owner    string    `json:"owner"`
	Worktree string    `json:"worktree"`
	Branch   string    `json:"branch"`
	Into     string    `json:"into_branch"`
	Since    time.Time `json:"since"`
}

// A Queue is the folder of one repository's tickets.
type Queue struct{ dir string }

// Open returns the Queue of the repository whose shared git folder is commonDir. It touches no file.
func Open(stateDir, commonDir string) Queue {
	return Queue{dir: filepath.Join(stateDir, "git", "queues", store.Key(commonDir))}
}

// A Ticket is a place in a Queue.
type Ticket struct {
	queue  Queue
	path   string
	unlock func()
}

// Join takes the last place. The caller must Leave.
func (q Queue) Join(ctx context.Context, entry Entry) (*Ticket, error) {
	unlock, err := store.Lock(ctx, filepath.Join(q.dir, ".lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	last := 0
	for _, path := range q.tickets() {
		if !held(path) {
			_ = os.Remove(path)
			continue
		}
		number, _, _ := strings.Cut(filepath.Base(path), "-")
		last, _ = strconv.Atoi(number)
	}
	// Numbers start again in an empty queue. The random part keeps each name unique.
	t := &Ticket{queue: q, path: filepath.Join(q.dir, fmt.Sprintf("%012d-%s%s", last+1, rand.Text(), ticketSuffix))}
	data, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(t.path, data, 0o600); err != nil {
		return nil, err
	}
	t.unlock, err = store.Lock(ctx, t.path)
	return t, err
}

// Entries returns the live landings, the one whose turn it is first.
func (q Queue) Entries() []Entry {
	var entries []Entry
	for _, path := range q.tickets() {
		var entry Entry
		if data, _ := os.ReadFile(path); json.Unmarshal(data, &entry) == nil && held(path) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// tickets returns the paths of all tickets, in order.
func (q Queue) tickets() []string {
	entries, _ := os.ReadDir(q.dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ticketSuffix) {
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

func (t *Ticket) ahead() []string {
	return slices.DeleteFunc(t.queue.tickets(), func(path string) bool { return path >= t.path || !held(path) })
}

// Place returns the ticket's place in the queue. It is 1 when its turn has come.
func (t *Ticket) Place() int { return len(t.ahead()) + 1 }

// Wait returns when the ticket's turn has come. Until then it calls waiting now and then.
func (t *Ticket) Wait(ctx context.Context, waiting func(place int)) error {
	for {
		ahead := t.ahead()
		if len(ahead) == 0 {
			return ctx.Err()
		}
		waiting(len(ahead) + 1)
		if err := t.waitFor(ctx, ahead[len(ahead)-1], waiting); err != nil {
			return err
		}
	}
}

// waitFor returns when the ticket at path is no longer held.
func (t *Ticket) waitFor(ctx context.Context, path string, waiting func(place int)) error {
	freed := make(chan error, 1)
	go func() {
		unlock, err := store.Lock(ctx, path)
		if err == nil {
			_ = os.Remove(path)
			unlock()
		}
		freed <- err
	}()
	for ticks := time.Tick(recountEvery); ; {
		select {
		case err := <-freed:
			return err
		case <-ticks:
			waiting(t.Place())
		}
	}
}

// Leave gives up the place. It may be called more than once.
func (t *Ticket) Leave() {
	if t.unlock != nil {
		_ = os.Remove(t.path)
		t.unlock()
		t.unlock = nil
	}
}
