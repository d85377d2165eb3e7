// Package record makes each run of a program an undo step. It takes a snapshot
// of the checkout before the run and another after it, and stores the difference.
package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/disk"
)

const (
	maxSummary = 200
	// stopTime is how long the host may take to end the programs of a plugin that has died.
	stopTime = time.Second
)

// Recorder is the plugin's [sdk.Recorder].
type Recorder struct{}

// Begin implements [sdk.Recorder].
func (Recorder) Begin(
	ctx context.Context, s *sdk.Session, tool string, arguments json.RawMessage, run sdk.Run,
) (sdk.Recording, error) {
	if run.Summary == "" && len(arguments) > len("{}") {
		run.Summary = string(arguments)
	}
	id, release, err := begin(ctx, s, marker{tool: tool}, run)
	release()
	return sdk.Recording{ID: id}, err
}

// End implements [sdk.Recorder].
func (Recorder) End(ctx context.Context, s *sdk.Session, id string) (sdk.Changes, error) {
	token, rest, _ := strings.Cut(id, "\n")
	var tops []string
	for quoted := range strings.SplitSeq(rest, "\n") {
		top, err := strconv.Unquote(quoted)
		if err != nil || strings.Contains(token, "/") {
			return sdk.Changes{}, fmt.Errorf("%q is not the id of a run", clip.Line(id, 200))
		}
		tops = append(tops, top)
	}
	return end(context.WithoutCancel(ctx), s, token, tops, "")
}

// Run records a run by one of this plugin's own tools, as [sdk.RecordRun] does
// for others. If the plugin is killed, the next use of the history ends the run.
func Run(ctx context.Context, s *sdk.Session, tool string, run sdk.Run) (finish func() sdk.Changes) {
	id, release, err := begin(ctx, s, marker{tool: tool, held: true}, run)
	return func() (changes sdk.Changes) {
		defer release()
		if id != "" {
			changes, err = Recorder{}.End(ctx, s, id)
		}
		if err != nil {
			changes.CannotUndo = append(changes.CannotUndo, "this run was not recorded: "+err.Error())
		}
		return changes
	}
}

// begin leaves a marker like m in each checkout that the run may change. The id
// is the run's token and those checkouts. release, never nil, lets go of the markers.
func begin(ctx context.Context, s *sdk.Session, m marker, run sdk.Run) (id string, release func(), err error) {
	var held []*os.File
	release = func() {
		for _, f := range held {
			_ = f.Close()
		}
	}
	bounds, err := limits.Get(s)
	if err != nil || !bounds.RecordRuns || s.Root == "" {
		return "", release, err
	}
	areas := areasOf(ctx, s, run)
	if len(areas) == 0 {
		return "", release, nil
	}
	m.token, m.owner, m.summary = rand.Text(), s.Owner, clip.Line(run.Summary, maxSummary)
	id = m.token
	for _, area := range areas {
		log := history.For(s, area.top)
		Recover(ctx, s, log)
		m.paths = area.paths
		f, err := beginIn(ctx, s, log, bounds, m)
		if err != nil {
			for _, f := range held {
				_ = os.Remove(f.Name())
			}
			return "", release, err
		}
		held, id = append(held, f), id+"\n"+strconv.QuoteToASCII(area.top)
	}
	return id, release, nil
}

func beginIn(
	ctx context.Context, s *sdk.Session, log *history.Log, bounds limits.Limits, m marker,
) (f *os.File, err error) {
	unlock, err := log.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	running := markers(log)
	for _, other := range running {
		if m.quietUntil == 0 || other.began < m.quietUntil {
			m.quietUntil = max(other.began, 1)
		}
	}
	err = log.WithSpace(0, func() error {
		tracker, err := snapshot.Open(ctx, s, log, bounds)
		if err != nil {
			return err
		}
		defer tracker.Close()
		var before *snapshot.Tree
		if len(m.paths) > 0 {
			before, err = tracker.OfPaths(m.paths)
		} else {
			before, err = tracker.Before()
		}
		if err == nil {
			m.began, m.before = log.Now(), before.Sum
			f, err = m.write(log)
		}
		_ = tracker.Collect(append(snapshotsInUse(running), m.before), disk.IsFull(err)) // the next run tries again
		return err
	})
	return f, err
}

// Recover ends the runs in the Logs' checkouts whose plugin or host was killed,
// so that they can be undone. The caller holds no lock.
func Recover(ctx context.Context, s *sdk.Session, logs ...*history.Log) {
	for _, log := range logs {
		abandoned := findAbandoned(ctx, s, log)
		// The newest ends first, so that each gets the changes of its own time.
		slices.SortFunc(abandoned, func(a, b *marker) int { return cmp.Compare(b.began, a.began) })
		for _, m := range abandoned {
			_, err := end(context.WithoutCancel(ctx), s, m.token, []string{log.Top()}, " (interrupted)")
			if err != nil && !os.IsNotExist(err) {
				sdk.Logger(ctx).Warn("an interrupted run could not be recorded", "tool", m.tool, "error", err)
			}
		}
	}
}

// findAbandoned returns the markers of runs that nobody is going to end. A program
// outlives its killed plugin for a moment, so it first gives that time to be stopped.
func findAbandoned(ctx context.Context, s *sdk.Session, log *history.Log) []*marker {
	isLive := func(m *marker) bool { return !m.isAbandoned(s, log) }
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

// end makes a step, under one id, in each checkout that the run changed. tops
// are sorted, so two runs take their locks in the same order.
func end(ctx context.Context, s *sdk.Session, token string, tops []string, remark string) (sdk.Changes, error) {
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
	out := newReport(ctx, s, tops)
	for _, log := range logs {
		m, readErr := readMarker(log, token)
		if readErr == nil {
			m.summary += remark
			readErr = log.WithSpace(0, func() error { return endIn(ctx, s, log, bounds, m, now, out) })
		}
		if readErr != nil {
			err = readErr
		}
		_ = os.Remove(markerPath(log, token))
	}
	return out.finish(), err
}
