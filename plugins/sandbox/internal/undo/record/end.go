package record

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

// maxFromGit is how much content a step copies from git, so that it does not
// depend on the repository. A larger step refers to git's blobs.
const maxFromGit = 8 << 20

// endIn stores what the run changed in one checkout, as a step at the time now,
// and adds it to out. The caller holds the lock.
func endIn(
	ctx context.Context, s *sdk.Session, log *history.Log, bounds limits.Limits, m *marker, now int64, out *report,
) (err error) {
	tracker, err := snapshot.Open(ctx, s, log, bounds)
	if err != nil {
		return err
	}
	defer tracker.Close()
	defer func() {
		if disk.IsFull(err) {
			_ = tracker.Collect(snapshotsInUse(markers(log)), true) // for the caller's next try
		}
	}()
	d := &difference{
		tracker: tracker, top: log.Top(), only: m.paths,
		byOthers: map[string]history.State{}, earlier: map[string]history.Op{},
	}
	if d.before, err = tracker.Load(m.before); err != nil {
		return fmt.Errorf("what was saved before it cannot be read: %w", err)
	}
	if len(m.paths) > 0 {
		d.after, err = tracker.OfPaths(m.paths)
	} else {
		d.after, err = tracker.After()
	}
	if err != nil || d.before.Sum == d.after.Sum {
		return err
	}
	view := history.NewView(ctx, s, log.Top(), s.Root)
	defer view.Close()
	if err := d.subtract(ctx, view, m.began); err != nil {
		return err
	}

	blobs := history.NewBlobReader(ctx, s)
	defer blobs.Close()
	ops := d.ops()
	copyFromGit(ops, blobs)
	var undoable []history.Op
	var losses []loss
	for _, op := range ops {
		path := op.Path[len(d.top)+1:]
		if why := d.whyLost(path, op); why != "" {
			losses = append(losses, loss{op.Path, why})
			continue
		}
		op.Settled = d.isSettled(path, m.quietUntil)
		undoable = append(undoable, op)
	}
	if len(undoable) > 0 {
		step := &history.Step{Tool: m.tool, Summary: m.summary, Began: m.began, OfProgram: true, Ops: inOrder(undoable)}
		if _, err := log.Add(ctx, step, now, bounds); err != nil {
			return err
		}
		log.Prune(bounds, time.Now())
		out.changes.SnapshotID = step.ID
	}
	out.add(d, ops, losses)
	return nil
}

// copyFromGit reads the old content of the files that git keeps, if it is small.
// Content that git no longer has is left with neither an Open nor a Blob.
func copyFromGit(ops []history.Op, blobs *history.BlobReader) {
	var size int64
	for _, op := range ops {
		if op.Before.Blob.ID != "" {
			size += op.Before.Size + 4096
		}
	}
	// One blob of each repository shows whether that is still there.
	readable := map[string]bool{}
	for i := range ops {
		state := &ops[i].Before
		if state.Blob.ID == "" || size > maxFromGit && readable[state.Blob.GitDir] {
			continue
		}
		blobs.Bind(state)
		content, err := state.Open()
		var data []byte
		if err == nil {
			data, err = io.ReadAll(content)
		}
		readable[state.Blob.GitDir] = err == nil
		state.Open, state.Blob = nil, history.GitBlob{}
		if err == nil {
			state.Open = history.Holding(state.Mode, string(data)).Open
		}
	}
}

// whyLost says why op cannot be undone, or returns "".
func (d *difference) whyLost(path string, op history.Op) string {
	var skipped snapshot.Reason
	if entry, _ := d.before.Lookup(path); entry != nil {
		skipped = entry.Skipped
	}
	switch {
	case op.Before.Kind == history.Absent, op.SetsFolderMode():
		return ""
	case skipped == snapshot.Ignored && op.Before.Kind == history.Folder:
		return "a folder that git ignores"
	case skipped == snapshot.Ignored:
		return "ignored by git, and over 1 MB"
	case skipped == snapshot.TooLarge:
		return fmt.Sprintf("over %d bytes", d.tracker.MaxFile())
	case skipped == snapshot.NoRoom:
		return "there was no room for a copy; see history_mb"
	case skipped == snapshot.Unreadable:
		return "it could not be read"
	case skipped == snapshot.GitFolder:
		return "a repository's git folder"
	case skipped == snapshot.Worktree:
		return "another worktree"
	case op.Before.Kind == history.Special:
		return "a socket, a FIFO or a device"
	case op.Before.Kind == history.File && op.Before.Open == nil && op.Before.Blob.ID == "":
		return "its old content is no longer to be found"
	}
	return ""
}

// inOrder takes ops that are sorted by path, and returns them in an order in
// which they could have happened: deletions from the inside out, then the rest.
func inOrder(ops []history.Op) []history.Op {
	var deletions, rest []history.Op
	for _, op := range ops {
		switch {
		case op.After.Kind == history.Absent:
			deletions = append(deletions, op)
		case op.Before.Kind != history.Absent && (op.Before.Kind == history.Folder) != (op.After.Kind == history.Folder):
			deletions = append(deletions, history.Op{Path: op.Path, Before: op.Before, Settled: op.Settled})
			rest = append(rest, history.Op{Path: op.Path, After: op.After})
		default:
			rest = append(rest, op)
		}
	}
	slices.Reverse(deletions)
	return append(deletions, rest...)
}
