package change

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// redo plans op, which undoes a part of step, against the files as they will be by then.
func (u *undoer) redo(step *history.Step, op history.Op) error {
	// The path is judged before anything is read there.
	refusal, err := u.judge(step, op.Path, op.After.Kind == history.Link)
	if err != nil {
		return err
	}
	if refusal != nil {
		if p, err := u.place.Scope.Resolve(op.Path, files.Restore); err != nil || p.Abs() != op.Path {
			u.leave(op, "file tools may not change it")
			return nil
		}
	}
	now, err := u.plannedState(op.Path)
	if errors.Is(err, fs.ErrPermission) && op.SetsFileMode() {
		now, err = u.plannedStat(op.Path)
	}
	if err == nil && refusal == nil && now.Kind == history.Link {
		refusal, err = u.judge(step, op.Path, true)
	}
	switch {
	case err != nil:
		return err
	case op.SetsFolderMode() && isFolder(now) && refusal == nil:
		return u.add(history.Op{Path: op.Path, Before: now, After: op.After})
	case op.SetsFileMode() && now.Kind == history.File && refusal == nil:
		return u.redoMode(op, now)
	case now.Equal(u.ctx, op.After):
	case op.After.Kind == history.Special:
		u.leave(op, "a socket, a FIFO or a device cannot be brought back")
	case refusal != nil && !u.mayRestore(step, op, now):
		u.leave(op, "it is protected or hidden, so only the user can put it back, with `lds undo "+step.ID+"`")
	default:
		return u.replace(step, op, now)
	}
	return nil
}

// judge returns the error for a path that may not be changed. In a run's step, that
// is only a refusal, which does not stop the rest being undone.
func (u *undoer) judge(step *history.Step, path string, link bool) (refusal, err error) {
	_, err = u.allow(path, link)
	if err != nil && step.OfProgram && sdk.AsError(err).Code == sdk.CodePathNotAllowed {
		return err, nil
	}
	return nil, err
}

func (u *undoer) redoMode(op history.Op, now history.State) error {
	now.Prefix, now.Unread, now.HardLink = true, true, nil
	after := now
	after.Mode = op.After.Mode
	delete(u.placed, op.Path)
	return u.add(history.Op{Path: op.Path, Before: now, After: after})
}

// replace plans to put op.After in the place of now, unless that is someone else's change.
func (u *undoer) replace(step *history.Step, op history.Op, now history.State) error {
	if isFolder(now) && op.Before.Kind == history.Absent {
		if removed, err := u.removeImplied(op.Path); err != nil {
			return err
		} else if removed {
			now = history.State{}
		}
	}
	asLeft := now.Equal(u.ctx, op.Before)
	if op.After.Prefix {
		op.After = op.After.From(now)
	}
	switch {
	case !asLeft && u.undoneBy[op.Path] == step:
		return nil // someone else replaced this change of the run's, and the run's next one has been undone
	case !asLeft && !u.Force && !u.isOwnSince(op, now):
		return u.changedSince(op.Path)
	case now.Kind != history.Absent && isFolder(now) != (isFolder(op.Before) || isFolder(op.After)):
		return sdk.Errorf(CodeConflict, "%s has changed between file and folder; move it away first", u.shown(op.Path))
	case op.After.Kind == history.File && op.After.Open == nil:
		u.leave(op, "the history no longer has its old content")
		return nil
	case op.After.Kind != history.Absent:
		if err := u.addImpliedParents(op.Path); err != nil {
			return err
		}
	}
	if !asLeft && now.Kind != history.Absent {
		u.done.Overwritten = append(u.done.Overwritten, op.Path)
	}
	// A file that is known by its sum can get a new time, so that build tools see the change.
	if after := &op.After; now.Kind == history.File && after.Unread && !after.Prefix && after.Size <= maxRewritten {
		if err := after.Measure(u.ctx); err != nil {
			return err
		}
	}
	if u.diskIsFull && asLeft && step.Began != 0 && !step.Long && now.Kind == history.File &&
		op.After.Kind == history.Absent {
		now.Open, now.HardLink, u.freed[op.Path] = nil, nil, true
	}
	u.undoneBy[op.Path] = step
	return u.addOrMerge(history.Op{Path: op.Path, Before: now, After: op.After})
}

// addOrMerge adds op to the plan. If the plan has just put a file there, that one need never be written.
func (u *undoer) addOrMerge(op history.Op) error {
	i, placed := u.placed[op.Path]
	delete(u.placed, op.Path)
	isPlainFile := op.After.Kind == history.File && !op.After.Prefix
	if placed && (isPlainFile || op.After.Kind == history.Absent) {
		u.ops[i].After, u.planned[len(u.planned)-1].states[op.Path] = op.After, op.After
	} else {
		i = len(u.ops)
		if err := u.add(op); err != nil || len(u.ops) == i {
			return err
		}
	}
	if isPlainFile {
		u.placed[op.Path] = i
	}
	return nil
}

// isOwnSince reports whether the agent alone has changed the path since op's step.
func (u *undoer) isOwnSince(op history.Op, now history.State) bool {
	isAsLeft := func(_ string, state history.State) bool { return state.Equal(u.ctx, op.Before) }
	return u.view.OnlyChangedBy(u.session.Owner, op.Path, now, len(u.Paths) == 0, isAsLeft)
}

// mayRestore reports whether op may put back a path that is protected or hidden.
// It must be one that a run deleted, and that nothing has replaced or restored
// since. So the agent gets back only what the user had put there, and only once.
func (u *undoer) mayRestore(step *history.Step, op history.Op, now history.State) bool {
	if step.Began == 0 || step.Long || op.Before.Kind != history.Absent || now.Kind != history.Absent {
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

// redoRename plans op, which undoes a rename that is part of steps.
func (u *undoer) redoRename(op history.Op, steps []*history.Step) error {
	// Undoing a compared run around it has put the moved files back as they were
	// when that run began, and has taken away those that it made.
	inRun := slices.ContainsFunc(steps, func(run *history.Step) bool { return run.Surrounds(op.At) && !u.skips(run) })
	_, err1 := u.allow(op.Path, false)
	_, err2 := u.allow(op.To, false)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	there, err1 := u.exists(op.Path)
	taken, err2 := u.exists(op.To)
	switch err := cmp.Or(err1, err2); {
	case err != nil:
		return err
	case !there && inRun:
		return nil
	case !there:
		return sdk.Errorf(CodeConflict, "%s is no longer there to move back; undo the later changes first", u.shown(op.Path))
	case taken:
		return sdk.Errorf(CodeConflict, "%s cannot be moved back, since %s exists again; move or delete that first",
			u.shown(op.Path), u.shown(op.To))
	}
	for _, suffix := range slices.Sorted(maps.Keys(op.Moved)) {
		if u.Force || inRun {
			break
		}
		moved := history.Op{Path: op.Path + suffix, Before: op.Moved[suffix]}
		now, err := u.plannedState(moved.Path)
		if err != nil || !now.Equal(u.ctx, moved.Before) && !u.isOwnSince(moved, now) {
			return cmp.Or(err, u.changedSince(moved.Path))
		}
	}
	if err := u.addParents(op.To); err != nil {
		return err
	}
	clear(u.placed)
	return u.addRename(op.Path, op.To)
}

func (u *undoer) changedSince(path string) error {
	if u.session.Owner == "" {
		return sdk.Errorf(CodeConflict,
			"%s has been changed since; undo the later changes too with --since, or overwrite it with --force", u.shown(path))
	}
	return sdk.Errorf(CodeConflict, "%s has been changed since, perhaps by someone else, so nothing was undone. "+
		"Roll back the other paths one by one, or set force to replace that change too", u.shown(path))
}
