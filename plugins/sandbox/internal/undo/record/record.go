// Package record makes each run of a program an undo step, in one of two ways.
//
// Where it can, it listens: the kernel stops the program before each change, and
// package journal saves the file. The step then holds exactly what the run wrote.
// Elsewhere it compares snapshots of the checkout from before and after the run.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
)

const (
	maxSummary = 200
	// interrupted follows the summary of a run that nobody ended.
	interrupted = " (interrupted)"
)

// Recorder is the plugin's [sdk.Recorder].
type Recorder struct{}

// Begin implements [sdk.Recorder].
func (Recorder) Begin(
	ctx context.Context, s *sdk.Session, tool string, arguments json.RawMessage, run sdk.Run,
) (recording sdk.Recording, err error) {
	bounds, err := limits.Get(s)
	if err != nil || s.Root == "" {
		return recording, err
	}
	if run.Summary == "" && len(arguments) > len("{}") {
		run.Summary = string(arguments)
	}
	run.Summary = clip.Line(run.Summary, maxSummary)
	areas := areasOf(ctx, s, run)
	if len(areas) == 0 {
		return recording, nil
	}
	if bounds.RecordRuns {
		defer history.Reserve(s.StateDir)
	}
	if run.ProgramsOnly && len(run.Paths) == 0 && canListen(ctx, s) {
		return beginListening(ctx, s, bounds, tool, run, areas)
	}
	if bounds.RecordRuns {
		recording.ID, err = beginComparing(ctx, s, bounds, tool, run, areas)
	}
	return recording, err
}

// End implements [sdk.Recorder]. The id of a run that is listened to is its token
// alone. That of one that is compared has a line more for each checkout.
func (Recorder) End(ctx context.Context, s *sdk.Session, id string) (sdk.Changes, error) {
	ctx = context.WithoutCancel(ctx)
	malformed := fmt.Errorf("%q is not the id of a run", clip.Line(id, 200))
	token, rest, compared := strings.Cut(id, "\n")
	if token == "" || strings.ContainsAny(token, "/.") {
		return sdk.Changes{}, malformed
	}
	if !compared {
		run, err := journal.Open(filepath.Join(journal.Home(s.StateDir), token))
		if err != nil {
			return sdk.Changes{}, err
		}
		return endListening(ctx, s, run, "")
	}
	var tops []string
	for quoted := range strings.SplitSeq(rest, "\n") {
		top, err := strconv.Unquote(quoted)
		if err != nil {
			return sdk.Changes{}, malformed
		}
		tops = append(tops, top)
	}
	return endComparing(ctx, s, token, tops, "")
}

// OpenHistory returns a View of the changes at and under the resolved paths. Runs
// whose plugin or host was killed are steps in it. The caller holds no lock.
func OpenHistory(ctx context.Context, s *sdk.Session, paths ...string) *history.View {
	recoverListened(ctx, s, paths)
	view := history.NewView(ctx, s, paths...)
	if slices.Contains(paths, s.Root) {
		view.WithNested(s.Root)
	}
	for _, log := range view.Logs() {
		recoverCompared(ctx, s, log)
	}
	view.WithRunning(func() []*history.Step { return Running(ctx, s) })
	return view
}

// isGone reports whether the host of the agent owner has ended.
func isGone(s *sdk.Session, owner string) bool {
	return owner != s.Owner && (owner == "" || !claims.Live(s.StateDir, owner))
}
