package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

const (
	// stopTime is how long the host may take to end the programs of a plugin that has died.
	stopTime = time.Second
	// longAfter is the time after which a run that an agent waits for counts as long.
	longAfter = 10 * time.Second
)

// beginComparing takes a snapshot of each area, and leaves a marker there. The id is
// the run's token and those checkouts.
func beginComparing(
	ctx context.Context, s *sdk.Session, bounds limits.Limits, tool string, run sdk.Run, areas []area,
) (id string, _ error) {
	m := marker{token: rand.Text(), tool: tool, owner: s.Owner, summary: run.Summary, logID: run.LogID}
	id = m.token
	var begun []*history.Log
	for _, area := range areas {
		log := history.For(s, area.top)
		recoverCompared(ctx, s, log)
		m.paths = area.paths
		begun = append(begun, log)
		if err := beginIn(ctx, s, log, bounds, m, run); err != nil {
			for _, log := range begun {
				removeMarker(log, m.token)
			}
			return "", err
		}
		id += "\n" + strconv.QuoteToASCII(area.top)
	}
	return id, nil
}

func beginIn(ctx context.Context, s *sdk.Session, log *history.Log, bounds limits.Limits, m marker, run sdk.Run) error {
	if err := m.noteRefs(ctx, s, log.Top(), run); err != nil {
		return err
	}
	unlock, err := log.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	running := markers(log)
	return log.WithSpace(0, func() error {
		tracker, err := snapshot.Open(ctx, s, log, bounds)
		if err != nil {
			return err
		}
		defer tracker.Close()
		before, err := m.takeSnapshot(tracker)
		if err == nil {
			m.began, m.before = log.Now(), before.Sum
			if m.shortUntil = m.began; !run.Background {
				m.shortUntil += int64(longAfter)
			}
			// Work that names its files deletes or replaces them, which a link outlasts.
			err = cmp.Or(m.write(log), tracker.Hold(before, heldDir(log, m.token), len(m.paths) == 0))
		}
		if err == nil && run.Deletes {
			err = checkKept(newReport(ctx, s, []string{log.Top()}), before, log.Top(), heldDir(log, m.token))
		}
		_ = tracker.Collect(append(snapshotsInUse(running), m.before), disk.IsFull(err)) // the next run tries again
		return err
	})
}

// checkKept returns an error that names what would be lost if all in the snapshot of top were deleted.
func checkKept(out *report, tree *snapshot.Tree, top, held string) error {
	var losses []loss
	tree.Walk("", func(path string, entry *snapshot.Entry) {
		if entry.Skipped == snapshot.Unreadable {
			losses = append(losses, loss{path: top + "/" + path, why: "it could not be read"})
		}
		if !entry.NeedsHolding() {
			return
		}
		var state history.State
		if snapshot.BindHeld(&state, entry, held); state.Open == nil {
			losses = append(losses, loss{path: top + "/" + path, why: "too large to copy"})
		}
	})
	if len(losses) == 0 {
		return nil
	}
	out.add(top, nil, losses)
	return errors.New(strings.Join(out.finish().CannotUndo, "; "))
}

// recoverCompared ends the compared runs in the Log's checkout whose host was killed.
func recoverCompared(ctx context.Context, s *sdk.Session, log *history.Log) {
	abandoned := findAbandoned(ctx, s, log)
	// The newest ends first, so that each gets the changes of its own time.
	slices.SortFunc(abandoned, func(a, b *marker) int { return cmp.Compare(b.began, a.began) })
	for _, m := range abandoned {
		_, err := endComparing(context.WithoutCancel(ctx), s, m.token, []string{log.Top()}, interrupted)
		if err != nil && !os.IsNotExist(err) {
			sdk.Logger(ctx).Warn("an interrupted run could not be recorded", "tool", m.tool, "error", err)
		}
	}
}

// findAbandoned returns the markers of runs that nobody is going to end. A program
// outlives its killed plugin for a moment, so it first gives that time to be stopped.
func findAbandoned(ctx context.Context, s *sdk.Session, log *history.Log) []*marker {
	isLive := func(m *marker) bool { return !isGone(s, m.owner) }
	suspects := slices.DeleteFunc(markers(log), isLive)
	if len(suspects) == 0 {
		return nil
	}
	select {
	case <-time.After(stopTime):
	case <-ctx.Done():
		return nil
	}
	// Without the lock, a marker that is just being written looks abandoned too.
	unlock, err := log.Lock(ctx)
	if err != nil {
		return nil
	}
	defer unlock()
	return slices.DeleteFunc(markers(log), func(m *marker) bool {
		return isLive(m) || !slices.ContainsFunc(suspects, func(suspect *marker) bool { return suspect.token == m.token })
	})
}

// endComparing makes a step, under one id, in each checkout that the run changed. tops
// are sorted, so two runs take their locks in the same order.
func endComparing(
	ctx context.Context,
	s *sdk.Session,
	token string,
	tops []string,
	remark string,
) (sdk.Changes, error) {
	bounds, err := limits.Get(s)
	if err != nil {
		return sdk.Changes{}, err
	}
	var logs []*history.Log
	var now int64
	for _, top := range tops {
		log := history.For(s, top)
		unlock, err := log.Lock(ctx)
		if err != nil {
			return sdk.Changes{}, err
		}
		defer unlock()
		logs, now = append(logs, log), max(now, log.Now())
	}
	out, runID := newReport(ctx, s, tops), ""
	for _, log := range logs {
		m, readErr := readMarker(log, token)
		if readErr == nil {
			m.summary, runID = m.summary+remark, m.logID
			m.keptToPaths = len(m.paths) > 0 && remark == ""
			readErr = log.WithSpace(0, func() error { return endIn(ctx, s, log, bounds, m, now, out) })
		}
		if readErr != nil {
			err = readErr
		}
		removeMarker(log, token)
	}
	gitstep.LoanOf(s.StateDir, runID).Close()
	return out.finish(), err
}
