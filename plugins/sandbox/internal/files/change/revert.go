package change

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Undone is the outcome of undoing steps.
type Undone struct {
	// ID is the new step, and Restored the oldest one whose Before came back.
	ID, Restored string
	// Size is that of the old content.
	Size int64
	// Ops are what was done.
	Ops []history.Op
	// Overwritten are paths that had been changed again since, and Left those that
	// had to stay as they are.
	Overwritten []string
	Left        []Left
}

// Left is a path that was not put back, and the reason.
type Left struct{ Path, Why string }

// An undoer plans the inverse of steps.
type undoer struct {
	*Change
	view  *history.View
	force bool
	done  Undone
}

func (u *undoer) commit(paths []string, plan func() error) (Undone, error) {
	u.undoing = true
	id, err := u.Change.commit(paths, func() error {
		u.done = Undone{}
		return plan()
	})
	defer u.folders.close()
	// A folder that has gained other files has stayed.
	stayed := func(op history.Op) bool {
		if op.Before.Kind != history.Folder || op.After.Kind != history.Absent {
			return false
		}
		now, _ := u.diskStat(op.Path)
		return now.Kind == history.Folder
	}
	u.done.ID, u.done.Ops = id, slices.DeleteFunc(u.ops, stayed)
	return u.done, err
}

// undo plans the inverse of step, or if within is set, of what it did there.
func (u *undoer) undo(step *history.Step, within string) error {
	if main, _ := step.Main(cmp.Or(within, "/")); main.To != "" && step.Tool != "apply_patch" {
		within = ""
	}
	ops, err := step.Expand(u.ctx, within)
	if err != nil {
		return err
	}
	u.ofProgram = u.ofProgram || step.OfProgram
	deleted := map[string]history.State{}
	for _, op := range ops {
		if op.To == "" && op.After.Kind == history.Absent {
			deleted[op.Path] = op.Before
		}
	}
	for _, done := range slices.Backward(ops) {
		op := done.Inverse()
		switch {
		case within != "" && !bearsOn(op, within):
		case op.To != "":
			err = u.redoRename(op)
		case u.isTurnedBack(op, deleted[op.Path]):
		default:
			err = u.redo(step, op)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isTurnedBack reports whether op would remove a file that took the place of the
// folder old, or a folder that took the place of the file old, and the old kind is there again.
func (u *undoer) isTurnedBack(op history.Op, old history.State) bool {
	if op.After.Kind != history.Absent || old.Kind == history.Absent || isFolder(old) == isFolder(op.Before) {
		return false
	}
	now, err := u.plannedStat(op.Path)
	return err == nil && now.Kind != history.Absent && isFolder(now) == isFolder(old)
}

func isFolder(s history.State) bool { return s.Kind == history.Folder }

// redo plans op, which undoes a part of step, against the files as they will be by then.
func (u *undoer) redo(step *history.Step, op history.Op) error {
	// The path is judged before anything is read there.
	_, refusal := u.allow(op.Path, op.After.Kind == history.Link)
	if refusal != nil && (!step.OfProgram || sdk.AsError(refusal).Code != sdk.CodePathNotAllowed) {
		return refusal
	}
	if refusal != nil {
		if p, err := u.place.Scope.Resolve(op.Path, files.Restore); err != nil || p.Abs() != op.Path {
			return u.leave(op, "file tools may not change it")
		}
	}
	now, err := u.plannedState(op.Path)
	if err == nil && refusal == nil && now.Kind == history.Link {
		_, refusal = u.allow(op.Path, true)
		if refusal != nil && !step.OfProgram {
			return refusal
		}
	}
	switch {
	case err != nil:
		return err
	case op.SetsFolderMode() && isFolder(now) && refusal == nil:
		return u.add(history.Op{Path: op.Path, Before: now, After: op.After})
	case now.Same(op.After):
		return nil
	case op.After.Kind == history.Special:
		return u.leave(op, "a socket, a FIFO or a device cannot be brought back")
	case refusal != nil && !u.mayRestore(step, op, now):
		return u.leave(op, "it is protected or hidden, so only the user can undo this, with LOCALMCP_MODE=yolo lds undo")
	case step.OfProgram && now.Size > u.limits.HistoryBytes():
		return u.leave(op, "it is too large for the history to keep")
	case !u.force && !now.Same(op.Before):
		return u.changedSince(op.Path)
	case now.Kind != history.Absent && isFolder(now) != (isFolder(op.Before) || isFolder(op.After)):
		return sdk.Errorf(CodeConflict, "%s has changed between file and folder; move it away first", u.shown(op.Path))
	case op.After.Kind != history.Absent:
		if err := u.addParents(op.Path); err != nil {
			return err
		}
	}
	if !now.Same(op.Before) && now.Kind != history.Absent {
		u.done.Overwritten = append(u.done.Overwritten, op.Path)
	}
	return u.add(history.Op{Path: op.Path, Before: now, After: op.After})
}

// mayRestore reports whether op may put back a path that is protected or hidden.
// It must be one that a run deleted, that no other run can have planted, and
// that nothing has replaced or restored since. So the agent gets back only what
// the user had put there, and only once.
func (u *undoer) mayRestore(step *history.Step, op history.Op, now history.State) bool {
	if step.Began == 0 || !op.Settled || op.Before.Kind != history.Absent || now.Kind != history.Absent {
		return false
	}
	for later, err := range u.view.Steps(step.ID, op.Path) {
		if err != nil {
			return false
		}
		brings := func(o history.Op) bool { return o.Path == op.Path && o.After.Kind != history.Absent }
		if later.ID != step.ID && slices.ContainsFunc(later.Ops, brings) {
			return false
		}
	}
	return true
}

func (u *undoer) leave(op history.Op, why string) error {
	u.done.Left = append(u.done.Left, Left{op.Path, why})
	return nil
}

func (u *undoer) redoRename(op history.Op) error {
	_, err1 := u.allow(op.Path, false)
	_, err2 := u.allow(op.To, false)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	switch there, err := u.exists(op.Path); {
	case err != nil:
		return err
	case !there:
		return sdk.Errorf(CodeConflict, "%s is no longer there to move back; undo the later changes first", u.shown(op.Path))
	}
	for _, suffix := range slices.Sorted(maps.Keys(op.Moved)) {
		if u.force {
			break
		}
		if now, err := u.plannedState(op.Path + suffix); err != nil || !now.Same(op.Moved[suffix]) {
			return cmp.Or(err, u.changedSince(op.Path+suffix))
		}
	}
	switch there, err := u.exists(op.To); {
	case err != nil:
		return err
	case there:
		return sdk.Errorf(CodeConflict, "%s cannot be moved back, since %s exists again; move or delete that first",
			u.shown(op.Path), u.shown(op.To))
	}
	if err := u.addParents(op.To); err != nil {
		return err
	}
	return u.addRename(op.Path, op.To)
}

func (u *undoer) changedSince(path string) error {
	return sdk.Errorf(CodeConflict,
		"%s has been changed since; undo the later changes too with --since, or overwrite it with --force", u.shown(path))
}
