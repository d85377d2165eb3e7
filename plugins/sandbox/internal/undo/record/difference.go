package record

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk/roots"
)

// A difference works out what a run changed in one checkout: all that differs
// between two snapshots, less what other steps did meanwhile. Its paths are relative.
type difference struct {
	tracker       *snapshot.Tracker
	top           string
	before, after *snapshot.Tree
	// only, if not empty, are the files that the snapshots are of.
	only []string

	// byOthers holds what the other steps left at the paths that they changed.
	byOthers map[string]history.State
	// earlier holds what the run did to a path before another step changed it.
	earlier map[string]history.Op
	// overlapping are the other runs that have taken some of the changes.
	overlapping []string
}

// expected returns what would be at path if the run had done nothing more.
func (d *difference) expected(path string) history.State {
	if state, ok := d.byOthers[path]; ok {
		return state
	}
	return d.tracker.State(d.before, path)
}

// covered returns the absolute path as a relative one, if both snapshots tell of it.
func (d *difference) covered(abs string) (path string, ok bool) {
	path, ok = strings.CutPrefix(abs, d.top+"/")
	_, knownBefore := d.before.Lookup(path)
	_, knownAfter := d.after.Lookup(path)
	leadsTo := func(file string) bool { return roots.Within(path, file) }
	return path, ok && knownBefore && knownAfter && (len(d.only) == 0 || slices.ContainsFunc(d.only, leadsTo))
}

// subtract takes account of the steps that were made since the run began.
//
// A run that began earlier and ended meanwhile is not subtracted. It may hold
// this run's changes, and then either step must be able to undo them.
func (d *difference) subtract(ctx context.Context, view *history.View, began int64) error {
	var steps []*history.Step
	for step, err := range view.Steps(history.IDAt(began), d.top) {
		if err != nil && !history.IsDamaged(err) {
			return err
		}
		if err == nil && (step.Began == 0 || step.Began >= began) {
			steps = append(steps, step)
		}
	}
	for _, step := range slices.Backward(steps) {
		ops, err := step.Expand(ctx, d.top)
		if err != nil {
			return err
		}
		if step.Began != 0 && step.Concerns(d.top) {
			d.overlapping = append(d.overlapping, step.ID)
		}
		for _, op := range ops {
			if op.To != "" {
				d.subtractRename(op)
			} else if path, ok := d.covered(op.Path); ok {
				d.subtractChange(path, op)
			}
		}
	}
	return nil
}

func (d *difference) subtractChange(path string, op history.Op) {
	if expected := d.expected(path); !d.same(path, expected, op.Before) {
		if first, ok := d.earlier[path]; ok {
			expected = first.Before
		}
		d.earlier[path] = history.Op{Before: expected, After: op.Before}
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
	return expected.Same(now)
}

// ops returns the run's changes, sorted by their absolute paths, one for each.
func (d *difference) ops() (ops []history.Op) {
	paths := map[string]bool{}
	snapshot.Compare(d.before, d.after, "", func(path string) { paths[path] = true })
	for path := range d.byOthers {
		paths[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if _, ok := d.covered(d.top + "/" + path); !ok || d.isNewSkippedFolder(path) {
			continue
		}
		op, changedEarlier := d.earlier[path]
		expected, now := d.expected(path), d.tracker.State(d.after, path)
		switch changedLast := !d.same(path, expected, now); {
		case changedLast && changedEarlier:
			op.After = now
		case changedLast:
			op = history.Op{Before: expected, After: now}
		case !changedEarlier:
			continue
		}
		if op.Before.Kind == history.File && op.Before.Open == nil && op.Before.Blob.ID == "" {
			d.tracker.Bind(&op.Before)
		}
		op.Path = d.top + "/" + path
		if !op.Before.Same(op.After) || op.SetsFolderMode() {
			ops = append(ops, op)
		}
	}
	return ops
}

// isNewSkippedFolder reports whether the run made an ignored folder or a worktree
// at path. Undoing leaves those, so they are no part of the step.
func (d *difference) isNewSkippedFolder(path string) bool {
	before, _ := d.before.Lookup(path)
	after, _ := d.after.Lookup(path)
	return before == nil && after != nil && after.Mode.IsDir() &&
		(after.Skipped == snapshot.Ignored || after.Skipped == snapshot.Worktree)
}

// isSettled reports whether what the first snapshot has at path was in place
// before the time quietUntil, or 0 for any time. A file's own change time does
// not show that a folder above it was renamed, so each of those counts too.
func (d *difference) isSettled(path string, quietUntil int64) bool {
	if _, byOther := d.byOthers[path]; byOther {
		return false
	}
	const clockTick = 50_000_000
	for quietUntil != 0 {
		if entry, _ := d.before.Lookup(path); entry == nil || entry.Stamp.Change > quietUntil-clockTick {
			return false
		}
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			break
		}
		path = path[:slash]
	}
	return true
}
