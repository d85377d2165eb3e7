package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

// maxRolledBack bounds each list in a rollback's result.
const maxRolledBack = 30

const rollbackTool = "sandbox_rollback"

type rollbackArgs struct {
	SnapshotID string   `json:"snapshot_id,omitempty" desc:"The step to undo; default: path's newest"`
	Path       *string  `json:"path" desc:"The one file or folder to put back; default: all"`
	Paths      []string `json:"paths,omitempty" desc:"The files or folders in which to undo snapshot_id's changes"`
	Force      bool     `json:"force,omitempty" desc:"Whether to replace someone else's later change too"`
	inDir
}

type rollbackResult struct {
	Path               string `json:"path"`
	RestoredSnapshotID string `json:"restored_snapshot_id"`
	RestoredSize       int64  `json:"restored_size"`
	snapshot
	// Changed is what the rollback did, and MoreChanged counts what is left out of that list.
	Changed     []sdk.Change `json:"changed,omitempty"`
	MoreChanged int          `json:"more_changed,omitempty"`
	// Warnings name later changes that were replaced, and paths that were not put back.
	Warnings []string `json:"warnings,omitempty"`
}

func (r rollbackResult) PlainText() string {
	return sdk.Changes{Changed: r.Changed, MoreChanged: r.MoreChanged}.Lines() + warningLines(r.Warnings) + r.line()
}

func sandboxRollback() sdk.Tool {
	return sdk.Tool{
		Name:        rollbackTool,
		Description: "Undo an edit or a run, or only its change to a path.",
		Effect:      sdk.Write,
		Lean:        true,
		OwnTimeout:  true,
		Handler:     handle(rollBackInTime),
	}
}

func rollBack(c call, in rollbackArgs) (out rollbackResult, err error) {
	var done change.Undone
	switch {
	case len(in.Paths) > 0 && (in.Path != nil || in.SnapshotID == ""):
		err = sdk.Errorf(sdk.CodeInvalidArgument, "paths needs snapshot_id, and cannot go with path")
	case in.Path != nil:
		out.Path = *in.Path
		done, err = c.rollBackPath(*in.Path, in.SnapshotID, change.Undo{Force: in.Force})
	case in.SnapshotID != "":
		done, err = c.rollBackStep(in.SnapshotID, in.Paths, change.Undo{Force: in.Force})
	default:
		err = c.askForStep(in.inDir)
	}
	if err != nil {
		return out, err
	}
	out.RestoredSnapshotID, out.RestoredSize, out.snapshot = done.Restored, done.Size, undoneBy(done.ID)
	out.Changed, out.MoreChanged = c.listChanges(done.Ops)
	for i, left := range done.Left {
		if i == maxRolledBack {
			out.Warnings = append(out.Warnings, fmt.Sprintf("%d more paths were not put back", len(done.Left)-i))
			break
		}
		out.Warnings = append(out.Warnings, c.shownUnlessHidden(left.Path)+" was not put back: "+left.Why)
	}
	if count := len(done.Overwritten); count > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("later changes to %s were replaced too (%s); "+
			"roll back this call's snapshot_id to get them back", counted(count, "file"), c.someNames(done.Overwritten)))
	}
	if done.Freed > 0 {
		out.Warnings = append(out.Warnings, "the disk is full, so the history has not kept the "+
			counted(done.Freed, "file")+" that the run had made")
	}
	return out, nil
}

// askForStep refuses a call that names nothing. The newest step is only offered,
// since it may be another agent's, or hold a person's changes.
func (c call) askForStep(dir inDir) error {
	const problem = "give snapshot_id, path or both"
	newest, _, err := c.steps(historyArgs{Limit: 1, inDir: dir})
	if err != nil || len(newest) == 0 {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s; sandbox_history lists the steps", problem)
	}
	return sdk.Errorf(sdk.CodeInvalidArgument, "%s. The newest step is %s", problem, newest[0].line())
}

func (c call) rollBackPath(name, id string, how change.Undo) (change.Undone, error) {
	subjects, err := change.Subjects(c.Place, name)
	if err != nil {
		return change.Undone{}, err
	}
	view, _ := c.openHistory(subjects)
	defer view.Close()
	return c.change(rollbackTool).Rollback(view, subjects, id, how)
}

func (c call) rollBackStep(id string, names []string, how change.Undo) (change.Undone, error) {
	view, _ := c.openHistory(append(c.withWorktrees(), c.Dir))
	defer view.Close()
	parts, err := view.Get(id)
	if err != nil {
		return change.Undone{}, err
	}
	for _, name := range names {
		subjects, err := change.Subjects(c.Place, name)
		if err != nil {
			return change.Undone{}, err
		}
		i := slices.IndexFunc(subjects, func(path string) bool { return history.AnyTouches(parts, path) })
		if i < 0 {
			return change.Undone{}, sdk.Errorf(sdk.CodeNotFound, "nothing was undone: %s did not change %s", parts[0].ID, name)
		}
		how.Paths = append(how.Paths, subjects[i])
	}
	done, err := c.change(rollbackTool).Revert(view, parts, how)
	if unsure, ok := errors.AsType[change.UnsureError](err); ok {
		var listed sdk.Changes
		listed.Changed, listed.MoreChanged = c.listChanges(unsure.Changes)
		err = sdk.Errorf(change.CodeConflict, "nothing was undone: %w:\n%sCall again with paths: "+
			"the files or folders that the command itself changed", err, listed.Lines())
	}
	return done, err
}

// listChanges returns the last change to each path, and how many more there are.
// It names a folder only if it names nothing inside.
func (c call) listChanges(ops []history.Op) (changes []sdk.Change, more int) {
	for _, op := range history.Net(ops) {
		if len(changes) >= maxRolledBack {
			more++
		} else {
			changes = append(changes, sdk.Change{Path: c.shownUnlessHidden(op.Path), Kind: op.ChangeKind()})
		}
	}
	return changes, more
}

// someNames returns the first few of paths.
func (c call) someNames(paths []string) string {
	var names []string
	for _, path := range paths[:min(len(paths), 5)] {
		names = append(names, c.shownUnlessHidden(path))
	}
	return strings.Join(names, ", ")
}
