// Package seen remembers each file as an agent last read or wrote it, so that
// write_file can tell when it would replace a change that the agent has not seen.
// The memory lasts as long as the plugin's process.
package seen

import (
	"sync"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

// maxFiles bounds the files that are remembered for one agent.
const maxFiles = 20_000

// A Version tells one content of a file from another: by its Sum or, for a file
// that is too large to read for that, by the time at which it was Modified.
type Version struct {
	Sum            history.Sum
	Size, Modified int64
}

func (v Version) is(state history.State) bool {
	if v.Sum == (history.Sum{}) {
		return v.Size == state.Size && v.Modified == state.Modified
	}
	return v.Sum == state.Sum
}

var (
	mu      sync.Mutex
	byOwner = map[string]map[string]Version{}
)

// Note records that the agent knows this version of the file at path.
func Note(s *sdk.Session, path string, version Version) {
	mu.Lock()
	defer mu.Unlock()
	known := byOwner[s.Owner]
	if known == nil {
		known = map[string]Version{}
		byOwner[s.Owner] = known
	}
	for other := range known {
		if len(known) < maxFiles {
			break
		}
		delete(known, other)
	}
	known[path] = version
}

// Follow takes account of the agent's own changes. A file that had changed
// unseen is still unseen after an edit.
func Follow(s *sdk.Session, ops []history.Op) {
	mu.Lock()
	defer mu.Unlock()
	known := byOwner[s.Owner]
	for _, op := range ops {
		version, ok := known[op.Path]
		delete(known, op.To)
		switch {
		case !ok:
		case op.To != "":
			known[op.To] = version
			delete(known, op.Path)
		case op.Before.Kind != history.File || op.After.Kind != history.File:
			delete(known, op.Path)
		case version.is(op.Before):
			known[op.Path] = Version{Sum: op.After.Sum}
		}
	}
}

// HasChanged reports whether the agent knows the file at path, as other than now.
func HasChanged(s *sdk.Session, path string, now history.State) bool {
	mu.Lock()
	defer mu.Unlock()
	version, ok := byOwner[s.Owner][path]
	return ok && now.Kind == history.File && !version.is(now)
}

// Forget drops what is remembered for an agent that has gone.
func Forget(owner string) {
	mu.Lock()
	defer mu.Unlock()
	delete(byOwner, owner)
}
