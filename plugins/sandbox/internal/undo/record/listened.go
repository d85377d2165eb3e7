package record

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/plugins/sandbox/internal/undo/listen"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// programsEndWithin is how long a run's programs may take to end once it is over.
const programsEndWithin = 5 * time.Second

// canListen reports whether the session's confined programs would inherit a listener's filter, and bear it.
func canListen(ctx context.Context, s *sdk.Session) bool {
	confinement, err := sdk.FindConfinement(ctx, s)
	return err == nil && confinement.TakesFilter && listen.Available()
}

func beginListening(
	ctx context.Context, s *sdk.Session, bounds limits.Limits, tool string, run sdk.Run, areas []area,
) (sdk.Recording, error) {
	described := &journal.Run{
		Tool: tool, Owner: s.Owner, Summary: run.Summary, LogID: run.LogID, StateDir: s.StateDir,
		Began: time.Now().UnixNano(), Waived: waived(s), GuardOnly: !bounds.RecordRuns,
	}
	for _, area := range areas {
		// As to confinement, the rules start from the root, even if that is a part of its checkout.
		within := *s
		if !roots.Within(area.top, s.Root) {
			within.Root = area.top
		}
		rules, err := files.NewScope(ctx, &within).Rules(within.Root)
		if err != nil {
			return sdk.Recording{}, err
		}
		described.Areas = append(described.Areas, journal.Area{Top: area.top, Rules: rules})
	}
	if err := history.For(s, areas[0].top).WithSpace(0, described.Create); err != nil {
		return sdk.Recording{}, err
	}
	wrapper, err := listen.Wrapper(described)
	if err != nil {
		described.Remove()
		return sdk.Recording{}, err
	}
	return sdk.Recording{ID: filepath.Base(described.Folder), Wrapper: wrapper}, nil
}

// recoverListened ends the runs that nobody is going to end, in the repository of
// the root and around paths. Their journals are complete, so it does not matter how late that is.
func recoverListened(ctx context.Context, s *sdk.Session, paths []string) {
	repo, _ := roots.FindCheckout(s.Root)
	isNear := func(area journal.Area) bool {
		checkout, inGit := roots.FindCheckout(area.Top)
		overlaps := func(path string) bool { return roots.Within(area.Top, path) || roots.Within(path, area.Top) }
		return inGit && checkout.CommonDir == repo.CommonDir || slices.ContainsFunc(paths, overlaps)
	}
	for _, run := range journal.All(s.StateDir) {
		if !run.IsOrphaned() && !isGone(s, run.Owner) || !slices.ContainsFunc(run.Areas, isNear) {
			continue
		}
		_, err := endListening(context.WithoutCancel(ctx), s, run, interrupted)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			sdk.Logger(ctx).Warn("an interrupted run could not be recorded", "tool", run.Tool, "error", err)
		}
	}
}

// recovered has the roots in which this process has looked for runs that others have left.
var recovered sync.Map

// recoverOnce keeps such runs from piling up in a project whose history nobody looks at.
func recoverOnce(ctx context.Context, s *sdk.Session) {
	if _, isDone := recovered.LoadOrStore(s.Root, true); !isDone {
		runs.AfterResult(ctx, func() { recoverListened(ctx, s, []string{s.Root}) })
	}
}

// Running returns what the listened runs that have not ended have changed so far.
func Running(ctx context.Context, s *sdk.Session) (steps []*history.Step) {
	for _, run := range journal.All(s.StateDir) {
		records, _ := run.Records()
		for area := range run.Areas {
			if step, _ := stepOf(ctx, run, area, records, nil); len(step.Ops) > 0 {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// endListening makes a step, under one id, in each checkout that the run changed.
// If that fails the run stays, and a later look at the history tries again.
func endListening(ctx context.Context, s *sdk.Session, run *journal.Run, remark string) (sdk.Changes, error) {
	bounds, err := limits.Get(s)
	if err != nil {
		return sdk.Changes{}, err
	}
	unlock, err := run.Lock()
	if err != nil {
		return sdk.Changes{}, err
	}
	defer unlock()
	run.AwaitPrograms(programsEndWithin)
	records, err := run.Records()
	if err != nil {
		return sdk.Changes{}, err
	}
	loan, ended := gitstep.LoanOf(s.StateDir, run.LogID), time.Now().UnixNano()
	gitChanges := loan.Changes()
	if len(records) == 0 && (len(gitChanges) == 0 || run.GuardOnly) {
		discard(ctx, run, loan)
		return sdk.Changes{}, nil
	}
	run.Summary += remark

	var tops []string
	for _, area := range run.Areas {
		tops = append(tops, area.Top)
	}
	view := history.NewView(ctx, s, tops...)
	defer view.Close()
	var others map[string][]history.Op
	if len(records) > 0 {
		others = othersSince(ctx, view, records[0].At)
	}
	out := newReport(ctx, s, tops)
	logs, steps := map[int]*history.Log{}, map[int]*history.Step{}
	var last int64
	for area, top := range tops {
		ofGit := gitOps(gitChanges, top, tops, ended)
		if len(ofGit) == 0 && !slices.ContainsFunc(records, func(r journal.Record) bool { return r.Area == area }) {
			continue
		}
		logs[area] = history.For(s, top)
		unlock, err := logs[area].Lock(ctx)
		if err != nil {
			return sdk.Changes{}, err
		}
		defer unlock()
		step, losses := stepOf(ctx, run, area, records, others)
		out.add(top, append(slices.Clone(step.Ops), opsOf(losses)...), losses)
		if step.Ops = append(step.Ops, ofGit...); len(step.Ops) > 0 {
			steps[area], last = step, max(last, step.LastAt("/"))
		}
	}
	for area := range steps {
		last = logs[area].Unused(last)
	}
	for area, step := range steps {
		keepNewContent(step, tops[area])
		if isFolder(run.KeptDir(area)) {
			step.KeptIn = run.KeptDir(area)
		}
		if _, err := logs[area].Add(ctx, step, last); err != nil {
			return out.finish(), err
		}
		out.changes.SnapshotID = step.ID
	}
	for _, record := range records {
		switch record.Kind {
		case journal.MovedOut:
			err = cmp.Or(err, keepMovedOut(ctx, logs[record.Area], run, record))
		case journal.NoRoom:
			out.changes.CannotUndo = append(out.changes.CannotUndo, askToWaive(ctx, s, out.shown(record.Path), record.Path))
		}
	}
	discard(ctx, run, loan)
	for _, log := range logs {
		log.Prune(bounds, time.Now())
	}
	return out.finish(), err
}

// discard ends a run whose changes are in the history.
func discard(ctx context.Context, run *journal.Run, loan gitstep.Loan) {
	run.End()
	runs.AfterResult(ctx, func() {
		loan.Close()
		run.Remove()
	})
}

// keepMovedOut makes a step of a .git that was taken out of the checkout. It is
// dated before the run, so that the run's own step stays the last.
func keepMovedOut(ctx context.Context, log *history.Log, run *journal.Run, record journal.Record) error {
	kept := filepath.Join(run.Folder, record.Before.Kept)
	op := history.Op{Path: record.Path, Whole: true, Before: history.State{Kind: history.Folder, Mode: 0o700}}
	_ = filepath.Walk(kept, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			op.Before.Size += info.Size()
		}
		return nil
	})
	step := &history.Step{
		Tool: "lds", Summary: "moved out what " + run.Tool + " may not make", RunID: run.LogID,
		OfProgram: true, Ops: []history.Op{op},
	}
	if _, err := log.Add(ctx, step, log.Unused(run.Began)); err != nil {
		return err
	}
	return os.Rename(kept, step.Ops[0].Trash)
}
