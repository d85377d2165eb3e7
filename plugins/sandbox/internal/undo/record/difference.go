package record

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// A difference works out what a run changed in one checkout: all that differs
// between two snapshots, less what other steps did meanwhile. Its paths are relative.
type difference struct {
	tracker       *snapshot.Tracker
	top           string
	began         int64
	before, after *snapshot.Tree
	// only has the files that the snapshots are of.
	only selection
	// held is the folder in which the large files of before are held.
	held string

	// known holds what has been at a path since before, as far as the changes so far tell.
	known map[string]history.State
	// earlier holds, in their order, the changes that the run made before another step or run.
	earlier []history.Op
	// overlapping are the other runs that have taken some of the changes.
	overlapping []string
}

// expected returns what would be at path if the run had done nothing more.
func (d *difference) expected(path string) history.State {
	if state, ok := d.known[path]; ok {
		return state
	}
	state := d.tracker.State(d.before, path)
	if entry, _ := d.before.Lookup(path); entry != nil && entry.NeedsHolding() {
		snapshot.BindHeld(&state, entry, d.held)
	}
	return state
}

// covered returns the absolute path as a relative one, if both snapshots tell of it.
func (d *difference) covered(abs string) (path string, ok bool) {
	path, ok = strings.CutPrefix(abs, d.top+"/")
	_, knownBefore := d.before.Lookup(path)
	_, knownAfter := d.after.Lookup(path)
	return path, ok && knownBefore && knownAfter && d.only.bearsOn(path)
}

// same reports whether now is as expected.
func (d *difference) same(path string, expected, now history.State) bool {
	_, isKnown := d.known[path]
	if expected.Kind == history.Folder && now.Kind == history.Folder {
		return isKnown || expected.Mode == now.Mode
	}
	if isKnown && expected.Kind == now.Kind && now.Unread && expected.Modified == 0 {
		return expected.Size == now.Size // a file tool does not note the time of its write
	}
	return expected.Equal(context.Background(), now)
}

// changesUntil returns what the run has done since its last known change, up to the
// snapshot now, sorted by the absolute paths.
func (d *difference) changesUntil(now *snapshot.Tree) (ops []history.Op) {
	paths := map[string]bool{}
	snapshot.Compare(d.before, now, "", func(path string) { paths[path] = true })
	for path := range d.known {
		paths[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		_, isInNow := now.Lookup(path)
		if _, ok := d.covered(d.top + "/" + path); !ok || !isInNow || d.isNewSkippedFolder(path, now) {
			continue
		}
		if expected, state := d.expected(path), d.tracker.State(now, path); !d.same(path, expected, state) {
			ops = append(ops, d.complete(path, history.Op{Before: expected, After: state}))
		}
	}
	return ops
}

// complete gives op its path, and a way to read Before if it has none.
func (d *difference) complete(path string, op history.Op) history.Op {
	if op.Before.Kind == history.File && op.Before.Open == nil && op.Before.Blob.ID == "" && !op.Before.Unread {
		d.tracker.Bind(&op.Before)
	}
	op.Path, op.Before.Kept, op.Before.Prefix = d.top+"/"+path, "", false
	return op
}

// findRenames takes from ops the entries without a copy that have only been given
// another name, and returns those as renames. Undoing would otherwise delete them.
func (d *difference) findRenames(ops []history.Op) (rest, renames []history.Op) {
	gone := map[uint64]history.Op{}
	for _, op := range ops {
		old, _ := d.before.Lookup(op.Path[len(d.top)+1:])
		if old != nil && old.Skipped != 0 && op.After.Kind == history.Absent {
			gone[old.Stamp.Inode] = op
		}
	}
	for _, op := range ops {
		now, _ := d.after.Lookup(op.Path[len(d.top)+1:])
		if now == nil || op.Before.Kind != history.Absent {
			continue
		}
		// A deleted entry's number can be used again, so a folder must be older than the run.
		old, ok := gone[now.Stamp.Inode]
		isSameFile := op.After.Kind == history.File && old.Before.Same(op.After)
		if ok && (isSameFile || old.Before.Kind == history.Folder && disk.IsOlder(op.Path, d.began)) {
			renames = append(renames, history.Op{Path: old.Path, To: op.Path})
			delete(gone, now.Stamp.Inode)
		}
	}
	return slices.DeleteFunc(ops, func(op history.Op) bool {
		return slices.ContainsFunc(
			renames,
			func(r history.Op) bool { return op.Path == r.Path || roots.Within(r.To, op.Path) },
		)
	}), renames
}

// isNewSkippedFolder reports whether the run made a rebuildable folder or a worktree
// at path. Undoing leaves those, so they are no part of the step.
func (d *difference) isNewSkippedFolder(path string, now *snapshot.Tree) bool {
	before, _ := d.before.Lookup(path)
	after, _ := now.Lookup(path)
	return before == nil && after != nil && after.Mode.IsDir() &&
		(after.Skipped == snapshot.Rebuildable || after.Skipped == snapshot.Worktree)
}
