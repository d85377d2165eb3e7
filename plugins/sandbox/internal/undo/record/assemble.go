package record

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
)

// othersSince returns the changes that finished steps have made since a time, by
// path and in their order. It leaves out those that may be anyone's.
func othersSince(ctx context.Context, view *history.View, since int64) map[string][]history.Op {
	others := map[string][]history.Op{}
	for step, err := range view.Steps(history.IDAt(since)) {
		if err != nil || step.Long {
			continue
		}
		ops, _ := step.Expand(ctx, "")
		for _, op := range ops {
			if op.To == "" {
				others[op.Path] = append(others[op.Path], op)
			}
		}
	}
	for _, ops := range others {
		slices.SortStableFunc(ops, func(a, b history.Op) int { return cmp.Compare(a.At, b.At) })
	}
	return others
}

// stepOf returns the step that a run's records come to in one of its areas, and the changes that it cannot undo.
func stepOf(
	ctx context.Context, run *journal.Run, area int, records []journal.Record, others map[string][]history.Op,
) (step *history.Step, losses []loss) {
	step = &history.Step{
		Tool: run.Tool, Owner: run.Owner, Summary: run.Summary, RunID: run.LogID, Began: run.Began, OfProgram: true,
	}
	now := openCheckout(run.Areas[area].Top)
	defer now.close()
	for _, record := range records {
		if record.Area != area || record.Kind != journal.Changed {
			continue
		}
		if record.To != "" {
			if _, info := now.look(record.To); record.Until != 0 || info.Inode == record.Inode {
				step.Ops = append(step.Ops, record.Op)
			}
			continue
		}
		// The listener was killed, or is still at work.
		if record.Until == 0 {
			record.After, _ = now.look(record.Path)
			record.Until = math.MaxInt64
		}
		for _, op := range around(record, others[record.Path]) {
			switch why := whyNotSaved(op, record.Loss); {
			case op.Before.Equal(ctx, op.After) && !op.SetsFolderMode():
			case why == "":
				step.Ops = append(step.Ops, byKind(op, record.Last)...)
			case !isFolderOfCache(op):
				losses = append(losses, loss{path: op.Path, why: why, op: op})
			}
		}
	}
	slices.SortStableFunc(step.Ops, func(a, b history.Op) int { return cmp.Compare(a.At, b.At) })
	step.Ops = now.withoutRebuildable(step.Ops)
	return step, losses
}

// around returns the changes of record that remain when those of other steps are
// taken out. There are such only if the run had the file open meanwhile, or had deleted it.
func around(record journal.Record, others []history.Op) (ops []history.Op) {
	op := record.Op
	for _, other := range others {
		if other.At < record.At || other.At > record.Until {
			continue
		}
		if record.Vacated < other.At && other.At < record.Refilled {
			op.After = history.State{}
			ops = append(ops, op)
			op = history.Op{Path: op.Path, After: record.After, At: record.Refilled}
			continue
		}
		// The run may have noted the outcome before the other step was applied.
		if record.After.Equal(context.Background(), other.Before) && !record.After.Equal(context.Background(), other.After) {
			break
		}
		op.After = other.Before
		ops = append(ops, op)
		op = history.Op{Path: op.Path, Before: other.After, After: record.After, At: other.At + 1}
		op.Before.Kept = ""
	}
	return append(ops, op)
}

func whyNotSaved(op history.Op, noted string) string {
	switch before := op.Before; {
	case noted != "" && (before.Kind == history.File || op.After.Kind != history.Folder):
		return noted
	case before.Kind == history.Special:
		return "a socket, a FIFO or a device"
	case before.Kind == history.File && before.Open == nil && !before.Prefix:
		return "its old content is no longer to be found"
	}
	return ""
}

// byKind dates op, whose path was last touched at the time last. If it changes a
// file into a folder or the reverse, it becomes a deletion and a creation.
func byKind(op history.Op, last int64) []history.Op {
	wasFolder, isFolder := op.Before.Kind == history.Folder, op.After.Kind == history.Folder
	if wasFolder && !isFolder {
		op.At = max(op.At, last) // after what it held
	}
	if op.Before.Kind == history.Absent || op.After.Kind == history.Absent || wasFolder == isFolder {
		return []history.Op{op}
	}
	return []history.Op{{Path: op.Path, Before: op.Before, At: op.At}, {Path: op.Path, After: op.After, At: op.At}}
}
