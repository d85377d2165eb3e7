package history

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

const idPrefix = "snap-"

// An entry is a step's file. Its name, TIME-SIZE.step, is all that pruning reads.
type entry struct {
	nanos, size int64
	// areas is set once the step has been read. All that it changed lies in one of them.
	areas atomic.Pointer[[]string]
}

func (e *entry) id() string { return IDAt(e.nanos) }

// IDAt returns the id of a step that was made at the given time. Ids sort by time.
func IDAt(nanos int64) string { return fmt.Sprintf("%s%016x", idPrefix, nanos) }

func (e *entry) fileName() string { return fmt.Sprintf("%016x-%x.step", e.nanos, e.size) }

// remember notes where step made its changes, so that a search for another
// path need not read it again.
func (e *entry) remember(step *Step) {
	const maxAreas = 16
	var areas []string
	for _, op := range step.Ops {
		for _, path := range []string{op.Path, op.To} {
			if path == "" || slices.ContainsFunc(areas, func(area string) bool { return roots.Within(area, path) }) {
				continue
			}
			if len(areas) < maxAreas {
				areas = append(areas, path)
			}
			for last := &areas[len(areas)-1]; !roots.Within(*last, path); {
				*last = filepath.Dir(*last)
			}
		}
	}
	e.areas.Store(&areas)
}

// mayTouch is false if the step is known to have changed nothing at or under any of paths.
func (e *entry) mayTouch(paths []string) bool {
	areas := e.areas.Load()
	if areas == nil || len(paths) == 0 {
		return true
	}
	for _, area := range *areas {
		for _, path := range paths {
			if roots.Within(path, area) || roots.Within(area, path) {
				return true
			}
		}
	}
	return false
}

// An index is the listing of a Log's folder, which this process keeps so that
// a call costs the same however long the history is.
type index struct {
	sync.Mutex
	seen revision
	// entries are sorted from the oldest. No element is ever overwritten, so a
	// reader can keep the slice.
	entries []*entry
}

// A revision differs after each change to a Log. The folder's times are too
// coarse to tell alone, so each writer also leaves a new random token.
type revision struct {
	stamp disk.Stamp
	token string
}

type indexKey struct{ dir, top string }

var indexes sync.Map

func (l *Log) index() *index {
	found, _ := indexes.LoadOrStore(indexKey{l.dir, l.top}, &index{})
	return found.(*index)
}

func (l *Log) tokenPath() string { return l.dir + "/revision" }

func (l *Log) revision() revision {
	now := revision{stamp: disk.StampOf(l.dir)}
	if now.stamp != (disk.Stamp{}) {
		token, _ := os.ReadFile(l.tokenPath())
		now.token = string(token)
	}
	return now
}

// entries returns the steps' files, oldest first.
func (l *Log) entries() ([]*entry, error) {
	x := l.index()
	x.Lock()
	defer x.Unlock()
	now := l.revision()
	if now == x.seen {
		return x.entries, nil
	}
	listed, err := listEntries(l.dir)
	if err != nil {
		return nil, err
	}
	for i, e := range listed {
		if old, found := find(x.entries, e.nanos); found && x.entries[old].size == e.size {
			listed[i] = x.entries[old]
		}
	}
	x.seen, x.entries = now, listed
	return listed, nil
}

// change runs do, which adds, removes or replaces the file of one entry, and keeps the index up to date.
func (l *Log) change(added, removed *entry, do func() error) error {
	x := l.index()
	x.Lock()
	defer x.Unlock()
	current := l.revision() == x.seen
	x.seen = revision{token: "unknown"}
	if err := do(); err != nil {
		return err
	}
	token := rand.Text()
	if f, err := os.OpenFile(l.tokenPath(), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, err = f.WriteString(token)
		current = cmp.Or(err, f.Close()) == nil && current
	}
	switch {
	case !current:
		return nil
	case added != nil && (removed != nil || len(x.entries) > 0 && added.nanos < x.entries[len(x.entries)-1].nanos):
		return nil // the next reader lists the folder
	case added != nil:
		x.entries = append(x.entries, added)
	case len(x.entries) > 0 && x.entries[0] == removed:
		x.entries = x.entries[1:]
	default:
		x.entries = slices.DeleteFunc(slices.Clone(x.entries), func(e *entry) bool { return e.nanos == removed.nanos })
	}
	x.seen = revision{disk.StampOf(l.dir), token}
	return nil
}

func find(entries []*entry, nanos int64) (int, bool) {
	return slices.BinarySearchFunc(entries, nanos, func(e *entry, nanos int64) int { return cmp.Compare(e.nanos, nanos) })
}

func listEntries(dir string) ([]*entry, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names, err := f.Readdirnames(0)
	entries := make([]*entry, 0, len(names))
	for _, name := range names {
		stem, isStep := strings.CutSuffix(name, ".step")
		when, size, _ := strings.Cut(stem, "-")
		nanos, err1 := strconv.ParseInt(when, 16, 64)
		bytes, err2 := strconv.ParseInt(size, 16, 64)
		if isStep && err1 == nil && err2 == nil {
			entries = append(entries, &entry{nanos: nanos, size: bytes})
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.nanos, b.nanos) })
	return entries, cmp.Or(err, f.Close())
}
