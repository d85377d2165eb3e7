// Package record makes each run of a program an undo step, in one of two ways.
//
// Where it can, it listens: the kernel stops the program before each change, and
// package journal saves the file. The step then holds exactly what the run wrote.
// Elsewhere it compares snapshots of the checkout from before and after the run.
//
// A run that is killed is still a step, and one that fills the disk can still be undone. Undoing a run leaves the
// rebuildable folders, and any new repository. Files that were hard links to each other come back as separate
// files.
//
// Where it listens, what was moved to the temp folder or written through a link comes back too. A run cannot leave
// a new protected file. A .git that it makes is taken away when it ends, since git would run its hooks; for a
// shell, the git plugin makes a real one in its place.
//
// Where it compares:
//
//   - What other steps did meanwhile is left out of the run's.
//   - `lds undo --since` with no path skips runs that were in the background or took over 10 seconds, and says so.
//   - A file of over 64 MiB is cloned, or copied once for each version if history_mb and the disk have room. If
//     not, a change in place is lost, and cannot_undo says so.
//   - A new protected file or .git is reported, and stays.
//   - A checkout with over a million entries is not recorded, and each result says so.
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
		defer recoverOnce(ctx, s)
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
