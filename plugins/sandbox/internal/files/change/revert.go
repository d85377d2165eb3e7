package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/refs"
	"github.com/lds/lds/sdk/roots"
)

// An Undo says how steps are to be undone.
type Undo struct {
	// Force replaces what someone else has changed since. That is kept in the history first.
	Force bool
	// DryRun plans, and changes nothing.
	DryRun bool
	// Paths, if set, are the only files and folders to put back.
	Paths []string
	// Since, if set, leaves the changes that a run made before that time.
	Since int64
	// IfPlan, if set, is the Plan of a dry run. Nothing is changed unless the plan is still that one.
	IfPlan string
}

// Undone is the outcome of undoing steps.
type Undone struct {
	// ID is the new step, and Restored the oldest one whose Before came back.
	ID, Restored string
	// Plan stands for all that a dry run would do.
	Plan string
	// Size is that of the old content.
	Size int64
	// Ops are what was done.
	Ops []history.Op
	// Overwritten are paths that had been changed again since, and Left those that
	// had to stay as they are.
	Overwritten []string
	Left        []Left
	// Unsure are those of Ops that take back what a person may have done, and were not named.
	Unsure []history.Op
	// Freed counts the files that a run had made and that were not kept, because the disk is full.
	Freed int
}

// Left is a path that was not put back, and the reason.
type Left struct{ Path, Why string }

// An undoer plans the inverse of steps.
type undoer struct {
	*Change
	Undo
	view *history.View
	done Undone
	// diskIsFull lets the files that a run made go for good.
	diskIsFull bool
	freed      map[string]bool
	// undoneBy has the step whose change to a path was last planned to be undone.
	undoneBy map[string]*history.Step
	// placed has the index of the op that last put a file at a path, since the last rename.
	placed map[string]int
	// implied are the folders that the plan has made for a file, though no step had them.
	implied []string
	// met has the step as part of which each op of a compared run has been planned.
	met map[history.OpKey]*history.Step
	// refValues has the git refs of each checkout, as the plan so far leaves them.
	refValues map[string]refs.Values
	// gitChanges undo what runs did to git, in their order.
	gitChanges []gitstep.Change
}

// A pastOp is one of a step's ops.
type pastOp struct {
	step *history.Step
	history.Op
}

// Revert undoes all of steps, given newest first, as one new step, or none.
func (c *Change) Revert(view *history.View, steps []*history.Step, how Undo) (Undone, error) {
	var paths []string
	if len(steps) == 0 {
		paths = []string{c.session.Root}
	}
	for _, step := range steps {
		paths = append(paths, cmp.Or(step.Worktree, c.session.Root))
	}
	u := &undoer{Change: c, Undo: how, view: view}
	return u.commit(slices.Compact(paths), func() error {
		for _, step := range steps {
			_, size := step.Main("/")
			u.done.Restored, u.done.Size = step.ID, u.done.Size+size
		}
		return u.undo(steps)
	})
}

func (u *undoer) commit(paths []string, plan func() error) (_ Undone, err error) {
	u.undoing = true
	u.diskIsFull = history.RoomAt(paths[0]).IsFull() && history.RoomAt(u.session.StateDir).IsFull()
	planAnew := func() error {
		u.done, u.refValues, u.gitChanges = Undone{}, map[string]refs.Values{}, nil
		u.freed, u.undoneBy, u.placed = map[string]bool{}, map[string]*history.Step{}, map[string]int{}
		u.met, u.implied = map[history.OpKey]*history.Step{}, nil
		return u.checkPlan(plan())
	}
	if u.DryRun {
		err = u.rehearse(planAnew)
		u.done.Ops = u.ops
		return u.done, err
	}
	id, err := u.Change.commit(paths, planAnew)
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

// undo plans the inverse of steps, which are given newest first. It takes their
// changes in the reverse order of time, since other steps can lie inside a run's.
func (u *undoer) undo(steps []*history.Step) error {
	var past []pastOp
	// These say, by a step's id, that some of its changes are taken back, and that some stay.
	taken, stays := map[string]bool{}, map[string]bool{}
	for _, step := range steps {
		ops, isAll, err := u.opsToUndo(step)
		if err != nil {
			return err
		}
		stays[step.ID] = stays[step.ID] || !isAll
		u.ofProgram = u.ofProgram || step.OfProgram
		for _, op := range slices.Backward(ops) {
			past = append(past, pastOp{step, op})
		}
	}
	slices.SortStableFunc(past, func(a, b pastOp) int { return cmp.Compare(b.At, a.At) })
	deleted := map[*history.Step]map[string]history.Kind{}
	for _, op := range past {
		if op.To == "" && op.After.Kind == history.Absent {
			if deleted[op.step] == nil {
				deleted[op.step] = map[string]history.Kind{}
			}
			deleted[op.step][op.Path] = op.Before.Kind
		}
	}
	unsure := map[string]bool{}
	for _, done := range past {
		var err error
		left := len(u.done.Left)
		switch op := done.Inverse(); {
		case u.skips(done.step):
			u.leave(op, whyLong)
		case op.MovesRef():
			err = u.redoRef(done.step, op)
		case done.step.Compared && u.isRepeat(done):
		case op.To != "":
			err = u.redoRename(op, steps)
		case !u.isTurnedBack(op, deleted[done.step][op.Path]):
			err = u.redo(done.step, op)
		}
		if err != nil {
			return fmt.Errorf("cannot undo %s: %w", done.step.ID, err)
		}
		if len(u.done.Left) > left {
			stays[done.step.ID] = true
			continue
		}
		taken[done.step.ID] = true
		if done.step.Unsure && len(u.Paths) == 0 && !done.MovesRef() {
			unsure[cmp.Or(done.To, done.Path)] = true
		}
	}
	u.undoes = nil
	for _, id := range slices.Sorted(maps.Keys(taken)) {
		u.undoes = append(u.undoes, history.Undoing{ID: id, Partly: stays[id]})
	}
	u.tidy()
	for _, op := range u.ops {
		if unsure[op.Path] {
			u.done.Unsure = append(u.done.Unsure, op)
		}
	}
	return u.planGit()
}

// skips reports whether step is a long run's that going back in time leaves alone.
func (u *undoer) skips(step *history.Step) bool {
	return step.Long && len(u.Paths) == 0 && u.Since != 0
}

// isRepeat reports whether op has been planned already, as part of another run that shares it.
func (u *undoer) isRepeat(op pastOp) bool {
	first := cmp.Or(u.met[op.Key()], op.step)
	u.met[op.Key()] = first
	return first != op.step
}

const whyLong = "it changed during a long run, perhaps by a person's hand; name it or its folder to put it back"

// opsToUndo returns those of the step's ops that are asked for, and whether those are all.
func (u *undoer) opsToUndo(step *history.Step) (ops []history.Op, isAll bool, err error) {
	paths, within := u.Paths, ""
	if len(paths) == 1 {
		within = paths[0]
		// A move is undone as a whole, with what it replaced.
		if main, _ := step.Main(within); main.To != "" && step.Tool != "apply_patch" && !step.OfProgram {
			paths, within = nil, ""
		}
	}
	ops, err = step.Expand(u.ctx, within)
	count := len(ops)
	ops = slices.DeleteFunc(ops, func(op history.Op) bool {
		isNeededFor := func(path string) bool { return bearsOn(op.Inverse(), path) }
		return op.At < u.Since || len(paths) > 0 && !slices.ContainsFunc(paths, isNeededFor)
	})
	isReadInPart := func(op history.Op) bool { return op.Whole && within != "" && !roots.Within(within, op.Path) }
	return ops, len(ops) == count && !slices.ContainsFunc(step.Ops, isReadInPart), err
}

// bearsOn reports whether op, which undoes part of a step, is needed to put path back.
func bearsOn(op history.Op, path string) bool {
	madeForIt := op.Before.Kind == history.Folder && op.After.Kind == history.Absent
	holdsIt := op.After.Kind == history.Folder && op.Before.Kind == history.Absent
	return op.Touches(path) || (madeForIt || holdsIt) && roots.Within(op.Path, path)
}

// isTurnedBack reports whether op would remove a file that took the place of a
// folder, or a folder that took the place of a file, and the old kind is there again.
func (u *undoer) isTurnedBack(op history.Op, old history.Kind) bool {
	if op.After.Kind != history.Absent || old == history.Absent || (old == history.Folder) == isFolder(op.Before) {
		return false
	}
	now, err := u.plannedStat(op.Path)
	return err == nil && now.Kind != history.Absent && isFolder(now) == (old == history.Folder)
}

func isFolder(s history.State) bool { return s.Kind == history.Folder }

// tidy drops the ops that have come to nothing. On a full disk it puts those that free room first.
func (u *undoer) tidy() {
	u.ops = slices.DeleteFunc(u.ops, func(op history.Op) bool {
		return op.To == "" && op.Before.Same(op.After) && !op.SetsFolderMode()
	})
	u.done.Freed = len(u.freed)
	if len(u.freed) == 0 || slices.ContainsFunc(u.ops, func(op history.Op) bool { return op.To != "" }) {
		return
	}
	var first, rest []history.Op
	met := map[string]bool{}
	for _, op := range u.ops {
		if u.freed[op.Path] && !met[op.Path] && op.After.Kind == history.Absent {
			first = append(first, op)
		} else {
			rest = append(rest, op)
		}
		met[op.Path] = true
	}
	u.ops = append(first, rest...)
}

func (u *undoer) leave(op history.Op, why string) {
	u.done.Left = append(u.done.Left, Left{op.Path, why})
}
