package record

import (
	"context"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/refs"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// noteRefs remembers the refs of the checkout at top, if it is the one whose refs the run may move.
func (m *marker) noteRefs(ctx context.Context, s *sdk.Session, top string, run sdk.Run) (err error) {
	if len(run.Refs) == 0 || roots.Real(run.Dir) != top {
		return nil
	}
	if checkout, ok := refs.Open(ctx, s, top); ok {
		m.refs = run.Refs
		m.refValues, err = checkout.Read()
	}
	return err
}

// movedRefs returns an op for each of the run's refs that has moved since it began.
func (m *marker) movedRefs(ctx context.Context, s *sdk.Session, top string) (ops []history.Op, _ error) {
	if len(m.refs) == 0 {
		return nil, nil
	}
	checkout, ok := refs.Open(ctx, s, top)
	if !ok {
		return nil, nil
	}
	now, err := checkout.ReadAgain(m.refs, m.refValues)
	if err != nil {
		return nil, err
	}
	for _, name := range refs.Moved(m.refs, m.refValues, now) {
		was := m.refValues[name]
		op := history.Op{Path: history.RefPath(top, name), Before: history.RefState(was), After: history.RefState(now[name])}
		op.Before.Open = checkout.Pack(name, was, now[name])
		ops = append(ops, op)
	}
	return ops, nil
}

// gitOps returns an op for each of the changes to git that belong to the checkout at top, of all those of a run.
func gitOps(changes []gitstep.Change, top string, tops []string, at int64) (ops []history.Op) {
	for _, c := range changes {
		holder := ""
		for _, other := range tops {
			if roots.Within(other, c.Checkout) && len(other) > len(holder) {
				holder = other
			}
		}
		if holder == top {
			ops = append(ops, history.GitOp(c, at))
		}
	}
	return ops
}
