package record

import (
	"cmp"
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

	// byOthers holds what the other steps left at the paths that they changed.
	byOthers map[string]history.State
	// earlier holds what the run did to a path before another step changed it.
	earlier map[string][]history.Op
	// overlapping are the other runs that have taken some of the changes.
	overlapping []string
}

// expected returns what would be at path if the run had done nothing more.
func (d *difference) expected(path string) history.State {
	if state, ok := d.byOthers[path]; ok {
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

// subtract takes account of the steps that were made since the run began.
//
// A compared run that began earlier and ended meanwhile is not subtracted. It may hold
// this run's changes, and then either step must be able to undo them.
func (d *difference) subtract(ctx context.Context, view *history.View) error {
	began := d.began
	var steps []*history.Step
	for step, err := range view.Steps(history.IDAt(began), d.top) {
		if err != nil && !history.IsDamaged(err) {
			return err
		}
		if err == nil && (!step.Compared || step.Began >= began) {
			steps = append(steps, step)
		}
	}
	var all []history.Op
	for _, step := range slices.Backward(steps) {
		ops, err := step.Expand(ctx, d.top)
		if err != nil {
			return err
		}
		if step.Compared && step.Concerns(d.top) {
			d.overlapping = append(d.overlapping, step.ID)
		}
		all = append(all, ops...)
	}
	slices.SortStableFunc(all, func(a, b history.Op) int { return cmp.Compare(a.At, b.At) })
	for _, op := range all {
		if op.At < began || op.MovesRef() {
			continue
		}
		if op.To != "" {
			d.subtractRename(op)
		} else if path, ok := d.covered(op.Path); ok {
			d.subtractChange(path, op)
		}
	}
	return nil
}

func (d *difference) subtractChange(path string, op history.Op) {
	if expected := d.expected(path); !d.same(path, expected, op.Before) {
		d.earlier[path] = append(d.earlier[path], history.Op{Before: expected, After: op.Before, At: op.At - 1})
	}
	d.byOthers[path] = op.After
}

func (d *difference) subtractRename(op history.Op) {
	from, fromCovered := d.covered(op.Path)
	to, toCovered := d.covered(op.To)
	if !fromCovered {
		// What came in from outside the snapshot is taken to be as it is now.
		if entry, _ := d.after.Lookup(to); toCovered && entry != nil {
			d.byOthers[to] = d.tracker.State(d.after, to)
			entry.Tree.Walk(to+"/", func(path string, _ *snapshot.Entry) { d.byOthers[path] = d.tracker.State(d.after, path) })
		}
		return
	}
	carried := map[string]history.State{from: d.expected(from)}
	if entry, _ := d.before.Lookup(from); entry != nil {
		entry.Tree.Walk(from+"/", func(path string, _ *snapshot.Entry) { carried[path] = d.expected(path) })
	}
	for path, state := range d.byOthers {
		if roots.Within(from, path) {
			carried[path] = state
		}
	}
	for path, state := range carried {
		d.byOthers[path] = history.State{}
		if target, ok := d.covered(op.To + path[len(from):]); ok {
			d.byOthers[target] = state
		}
	}
}

// same reports whether now is as expected.
func (d *difference) same(path string, expected, now history.State) bool {
	_, byOther := d.byOthers[path]
	if expected.Kind == history.Folder && now.Kind == history.Folder {
		return byOther || expected.Mode == now.Mode
	}
	if byOther && expected.Kind == now.Kind && now.Unread && expected.Modified == 0 {
		return expected.Size == now.Size // a file tool does not note the time of its write
	}
	return expected.Equal(context.Background(), now)
}

// ops returns the run's changes, sorted by their absolute paths: those that another
// step has replaced since, and the last one of each path.
func (d *difference) ops() (earlier, last []history.Op) {
	paths := map[string]bool{}
	snapshot.Compare(d.before, d.after, "", func(path string) { paths[path] = true })
	for path := range d.byOthers {
		paths[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if _, ok := d.covered(d.top + "/" + path); !ok || d.isNewSkippedFolder(path) {
			continue
		}
		for _, op := range d.earlier[path] {
			earlier = append(earlier, d.complete(path, op))
		}
		if expected, now := d.expected(path), d.tracker.State(d.after, path); !d.same(path, expected, now) {
			last = append(last, d.complete(path, history.Op{Before: expected, After: now}))
		}
	}
	return earlier, last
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
		if old, _ := d.before.Lookup(
			op.Path[len(d.top)+1:],
		); old != nil && old.Skipped != 0 &&
			op.After.Kind == history.Absent {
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
func (d *difference) isNewSkippedFolder(path string) bool {
	before, _ := d.before.Lookup(path)
	after, _ := d.after.Lookup(path)
	return before == nil && after != nil && after.Mode.IsDir() &&
		(after.Skipped == snapshot.Rebuildable || after.Skipped == snapshot.Worktree)
}
