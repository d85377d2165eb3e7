package record

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/plugins/sandbox/internal/undo/rebuild"
	"github.com/lds/lds/plugins/sandbox/internal/undo/snapshot"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
)

// maxFromGit is how much content is read from git into memory. More is copied as the step is written.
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
		tracker: tracker, top: log.Top(), began: m.began, only: newSelection(m.paths), held: heldDir(log, m.token),
		known: map[string]history.State{},
	}
	if d.before, err = tracker.Load(m.before); err != nil {
		return fmt.Errorf("what was saved before it cannot be read: %w", err)
	}
	if d.after, err = m.takeSnapshot(tracker); err != nil {
		return err
	}
	movedRefs, err := m.movedRefs(ctx, s, d.top)
	movedRefs = append(movedRefs, gitOps(gitstep.LoanOf(s.StateDir, m.logID).Changes(), d.top, []string{d.top}, now)...)
	if err != nil || d.before.Sum == d.after.Sum && len(movedRefs) == 0 {
		return err
	}
	view := history.NewView(ctx, s, log.Top(), s.Root)
	defer view.Close()
	if err := d.subtract(ctx, log, view); err != nil {
		return err
	}

	blobs := history.NewBlobReader(ctx, s)
	defer blobs.Close()
	last, renames := d.findRenames(d.changesUntil(d.after))
	keepOnlyLengths(last, d.top)
	ops := slices.Concat(d.earlier, inOrder(last), renames)
	copyFromGit(ops, blobs)
	step := &history.Step{
		Tool: m.tool, Owner: m.owner, Summary: m.summary, RunID: m.logID, Began: m.began, OfProgram: true,
		Compared: true, Long: !m.keptToPaths && now > m.shortUntil,
		Unsure: !m.keptToPaths && now > min(m.shortUntil, m.began+int64(history.Instant)),
	}
	var losses []loss
	for _, op := range ops {
		if why := d.whyLost(op); why == "" {
			step.Ops = append(step.Ops, op)
		} else if !isFolderOfCache(op) {
			losses = append(losses, loss{path: op.Path, why: why})
		}
	}
	if step.Ops = append(step.Ops, movedRefs...); len(step.Ops) > 0 {
		if _, err := log.Add(ctx, step, now); err != nil {
			return err
		}
		history.RemoveAll(d.held)
		for _, path := range log.FreeDeleted(step) {
			losses = append(losses, loss{path: path, why: journal.Freed})
		}
		log.Prune(bounds, time.Now())
		out.changes.SnapshotID, out.long = step.ID, out.long || step.Long
		out.overlapping = append(out.overlapping, d.overlapping...)
	}
	if history.RoomAt(log.Top()).IsFull() {
		_ = tracker.Collect(snapshotsInUse(otherThan(m, markers(log))), true) // it has copies of what was deleted
	}
	out.add(d.top, ops, losses)
	return nil
}

func otherThan(m *marker, all []*marker) []*marker {
	return slices.DeleteFunc(all, func(other *marker) bool { return other.token == m.token })
}

func isFolderOfCache(op history.Op) bool {
	return op.Before.Kind == history.Folder && rebuild.IsCache(filepath.Base(op.Path))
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
		if state.Blob.ID == "" {
			continue
		}
		blobs.Bind(state)
		if size > maxFromGit && readable[state.Blob.GitDir] {
			continue
		}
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
func (d *difference) whyLost(op history.Op) string {
	var skipped snapshot.Reason
	if entry, _ := d.before.Lookup(op.Path[len(d.top)+1:]); entry != nil {
		skipped = entry.Skipped
	}
	switch {
	case op.Before.Kind == history.Absent, op.SetsFolderMode(), op.Before.Open != nil, op.Before.Prefix:
		return ""
	case skipped == snapshot.Rebuildable && op.Before.Kind == history.Folder:
		return journal.Rebuildable
	case skipped == snapshot.Unreadable:
		return "it could not be read"
	case skipped == snapshot.GitFolder:
		return "a repository's git folder"
	case skipped == snapshot.Worktree:
		return "another worktree"
	case op.Before.Kind == history.Special:
		return "a socket, a FIFO or a device"
	case skipped != 0 && op.After.Kind == history.File:
		return "changed in place, and lds had no room to copy it first; see history_mb under [sandbox]"
	case op.Before.Kind == history.File:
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
			deletions = append(deletions, history.Op{Path: op.Path, Before: op.Before})
			rest = append(rest, history.Op{Path: op.Path, After: op.After})
		default:
			rest = append(rest, op)
		}
	}
	slices.Reverse(deletions)
	return append(deletions, rest...)
}
