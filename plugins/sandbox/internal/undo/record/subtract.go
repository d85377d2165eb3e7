package record

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk/roots"
)

// An otherOp is a change that another step made while the run lasted.
type otherOp struct {
	history.Op
	// shared marks that of a compared run which began earlier. It may be this
	// run's doing, so both steps have it, and either can undo it.
	shared bool
}

// subtract goes through what has happened since the run began: the steps that were made, and the
// start of each later run that is still going. Each shows how some files stood at its time, so that
// the run's changes until then can be dated before it. Undoing all steps then goes back through them.
func (d *difference) subtract(ctx context.Context, log *history.Log, view *history.View) error {
	others, err := d.otherOps(ctx, view)
	if err != nil {
		return err
	}
	later := slices.DeleteFunc(markers(log), func(m *marker) bool { return m.began <= d.began || len(m.paths) > 0 })
	slices.SortFunc(later, func(a, b *marker) int { return cmp.Compare(a.began, b.began) })
	for _, op := range others {
		for ; len(later) > 0 && later[0].began <= op.At; later = later[1:] {
			d.catchUpWith(later[0], heldDir(log, later[0].token))
		}
		d.subtractOp(op)
	}
	for _, m := range later {
		d.catchUpWith(m, heldDir(log, m.token))
	}
	return nil
}

// otherOps returns the changes to files that steps have made since the run began, in their order and each once.
func (d *difference) otherOps(ctx context.Context, view *history.View) (all []otherOp, _ error) {
	var steps []*history.Step
	for step, err := range view.Steps(history.IDAt(d.began), d.top) {
		if err != nil && !history.IsDamaged(err) {
			return nil, err
		}
		if err == nil {
			steps = append(steps, step)
		}
	}
	index := map[history.OpKey]int{}
	for _, step := range slices.Backward(steps) {
		ops, err := step.Expand(ctx, d.top)
		if err != nil {
			return nil, err
		}
		shared := step.Compared && step.Began < d.began
		if step.Unsure && !shared && step.Concerns(d.top) {
			d.overlapping = append(d.overlapping, step.ID)
		}
		for _, op := range ops {
			if i, ok := index[op.Key()]; ok && step.Compared {
				all[i].shared = all[i].shared || shared
			} else if op.At >= d.began && !op.MovesRef() {
				index[op.Key()], all = len(all), append(all, otherOp{op, shared})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b otherOp) int { return cmp.Compare(a.At, b.At) })
	return all, nil
}

// catchUpWith notes what the run had done when the run of m began. held is that one's folder for large files.
func (d *difference) catchUpWith(m *marker, held string) {
	then, err := d.tracker.Load(m.before)
	if err != nil {
		return // that run will fail to end, and so makes no step
	}
	for _, op := range inOrder(d.changesUntil(then)) {
		path := op.Path[len(d.top)+1:]
		if entry, _ := then.Lookup(path); entry != nil && entry.NeedsHolding() && op.After.Kind == history.File {
			snapshot.BindHeld(&op.After, entry, held)
			op.After.HardLink = nil
		}
		op.At = m.began - 1
		d.earlier, d.known[path] = append(d.earlier, op), op.After
	}
}

func (d *difference) subtractOp(op otherOp) {
	path, covered := d.covered(op.Path)
	switch {
	case op.To != "":
		d.subtractRename(op.Op)
	case !covered:
	case op.shared && !d.same(path, d.expected(path), op.Before):
		return // it reaches back to before this run
	default:
		d.subtractChange(path, op.Op)
	}
	if covered && op.shared {
		op.Before.Kept = ""
		d.earlier = append(d.earlier, op.Op)
	}
}

func (d *difference) subtractChange(path string, op history.Op) {
	if op.Before.Kind != history.Absent || op.After.Kind != history.Absent {
		d.learnFolder(filepath.Dir(path), op.At)
	}
	if op.Before.Kind == history.Folder && op.After.Kind != history.Folder {
		d.learnEmpty(path, op.At)
	}
	d.learn(path, op.Before, op.At)
	d.known[path] = op.After
}

// learn notes that path was in that state just before the time at. If that is news, it is the run's doing.
func (d *difference) learn(path string, state history.State, at int64) {
	expected := d.expected(path)
	if d.same(path, expected, state) {
		return
	}
	if state.Kind != history.Folder {
		d.learnEmpty(path, at)
	}
	for _, op := range inOrder([]history.Op{d.complete(path, history.Op{Before: expected, After: state})}) {
		op.At = at - 1
		d.earlier = append(d.earlier, op)
	}
	d.known[path] = state
}

// learnFolder is learn for a path that was a folder, as all above it were.
func (d *difference) learnFolder(path string, at int64) {
	if path == "." || d.expected(path).Kind == history.Folder {
		return
	}
	d.learnFolder(filepath.Dir(path), at)
	folder := d.tracker.State(d.after, path)
	if folder.Kind != history.Folder {
		folder = history.State{Kind: history.Folder, Mode: 0o777 &^ history.Umask}
	}
	d.learn(path, folder, at)
}

// learnEmpty is learn for all that was expected inside path, and was not there.
func (d *difference) learnEmpty(path string, at int64) {
	if d.expected(path).Kind != history.Folder {
		return
	}
	for _, inside := range slices.Backward(slices.Sorted(maps.Keys(d.expectedIn(path)))) {
		if _, ok := d.covered(d.top + "/" + inside); ok && inside != path {
			d.learn(inside, history.State{}, at)
		}
	}
}

// expectedIn returns what is expected at top and inside it, by path.
func (d *difference) expectedIn(top string) map[string]history.State {
	states := map[string]history.State{top: d.expected(top)}
	if entry, _ := d.before.Lookup(top); entry != nil {
		entry.Tree.Walk(top+"/", func(path string, _ *snapshot.Entry) { states[path] = d.expected(path) })
	}
	for path, state := range d.known {
		if roots.Within(top, path) {
			states[path] = state
		}
	}
	return states
}

// subtractRename moves what is expected. What the run had done to those files then counts as done at the new place.
func (d *difference) subtractRename(op history.Op) {
	from, fromCovered := d.covered(op.Path)
	to, toCovered := d.covered(op.To)
	if toCovered {
		d.learnFolder(filepath.Dir(to), op.At)
		d.learn(to, history.State{}, op.At)
	}
	if !fromCovered {
		// What came in from outside the snapshot is taken to be as it is now.
		if entry, _ := d.after.Lookup(to); toCovered && entry != nil {
			d.known[to] = d.tracker.State(d.after, to)
			entry.Tree.Walk(to+"/", func(path string, _ *snapshot.Entry) { d.known[path] = d.tracker.State(d.after, path) })
		}
		return
	}
	d.learnFolder(filepath.Dir(from), op.At)
	for path, state := range d.expectedIn(from) {
		d.known[path] = history.State{}
		if target, ok := d.covered(op.To + path[len(from):]); ok {
			d.known[target] = state
		}
	}
}
