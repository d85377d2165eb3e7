package queue

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lds/lds/sdk"
)

const maxFile = 16 << 20

// A test's file has one of the last two endings while it is being moved. It
// then still counts as being in its folder, until it has arrived in another.
const (
	atRest     = ".json"
	completing = ".json.completing"
	resetting  = ".json.resetting"
)

// Get finds a test in any state. It takes no lock and writes nothing.
func (q *Queue) Get(id string) (*Test, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	for range 2 { // a test can move to a folder that the first pass has left behind
		for _, ending := range []string{atRest, completing, resetting} {
			for _, state := range states {
				if t, err := q.read(state, id, ending); !errors.Is(err, fs.ErrNotExist) {
					return t, err
				}
			}
		}
	}
	return nil, fault(sdk.CodeNotFound, id,
		"is not in the queue at %s; uat_get_pending and uat_get_results list the tests", q.Dir)
}

func (q *Queue) read(state State, id, ending string) (*Test, error) {
	path := q.path(state, id+ending)
	irregular := func() error {
		return fault(sdk.CodePathNotAllowed, id, "is a symlink or no file at all; remove %s", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, irregular()
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, irregular()
	case info.Size() > maxFile:
		return nil, fault(CodeCorrupt, id, "is over %d MiB; shorten or remove %s", maxFile>>20, path)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	if err != nil {
		return nil, err
	}
	t, err := parse(data)
	if err != nil {
		return nil, fault(CodeCorrupt, id, "cannot be read (%v); fix or remove %s", err, path)
	}
	t.ID, t.State, t.file, t.modified = id, state, path, info.ModTime()
	return t, nil
}

// An entry is a test's file, by its name.
type entry struct{ id, ending string }

func (q *Queue) entries(state State) ([]entry, error) {
	files, err := os.ReadDir(q.path(state, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found []entry
	for _, file := range files {
		for _, ending := range []string{atRest, completing, resetting} {
			if id, ok := strings.CutSuffix(file.Name(), ending); ok && !strings.HasPrefix(id, ".") {
				found = append(found, entry{id, ending})
			}
		}
	}
	return found, err
}

// restingPlace returns the state in which a test has a file that is not being moved, or "".
func (q *Queue) restingPlace(id string) State {
	for _, state := range states {
		if _, err := os.Lstat(q.path(state, id+atRest)); err == nil {
			return state
		}
	}
	return ""
}

func (q *Queue) current(state State) ([]entry, error) {
	entries, err := q.entries(state)
	return slices.DeleteFunc(entries, func(e entry) bool { return e.ending != atRest && q.restingPlace(e.id) != "" }), err
}

// Size counts the tests in a state without reading them.
func (q *Queue) Size(state State) (int, error) {
	entries, err := q.current(state)
	return len(entries), err
}

// A Listing holds the tests in a state, and the names of the files that could not be read.
type Listing struct {
	Tests      []*Test
	Unreadable []string
}

// List reads the tests in a state: results newest first, and others by
// priority, then oldest first.
func (q *Queue) List(ctx context.Context, state State) (list Listing, err error) {
	entries, err := q.current(state)
	if err != nil {
		return list, err
	}
	when := make(map[*Test]time.Time, len(entries))
	for _, e := range entries {
		if ctx.Err() != nil {
			return list, ctx.Err()
		}
		switch t, err := q.read(state, e.id, e.ending); {
		case errors.Is(err, fs.ErrNotExist):
		case CheckID(e.id) != nil:
			list.Unreadable = append(list.Unreadable, e.id+e.ending+" (rename it: use only a-z, 0-9, _ and -)")
		case err != nil:
			list.Unreadable = append(list.Unreadable, e.id+e.ending)
		case state == Results:
			list.Tests, when[t] = append(list.Tests, t), t.CompletedAt.Time()
		default:
			list.Tests, when[t] = append(list.Tests, t), t.CreatedAt.Time()
		}
	}
	slices.SortFunc(list.Tests, func(a, b *Test) int {
		if state == Results {
			return cmp.Or(when[b].Compare(when[a]), cmp.Compare(a.ID, b.ID))
		}
		return cmp.Or(slices.Index(Priorities, a.Priority)-slices.Index(Priorities, b.Priority),
			when[a].Compare(when[b]), cmp.Compare(a.ID, b.ID))
	})
	return list, nil
}

func (t *Test) moving() bool { return filepath.Ext(t.file) != atRest }
