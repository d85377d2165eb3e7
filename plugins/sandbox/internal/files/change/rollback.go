package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// Subjects returns the paths whose history is that of name: what it leads to
// and, if it is a link, the link itself.
func Subjects(at *place.Place, name string) ([]string, error) {
	var subjects []string
	target, err := at.Resolve(name, files.Read)
	if err == nil {
		subjects = append(subjects, target.Abs())
	}
	if entry, err := at.Resolve(name, files.Entry); err == nil {
		subjects = append(subjects, entry.Abs())
	}
	if len(subjects) == 0 {
		return nil, err
	}
	return slices.Compact(subjects), nil
}

// Rollback puts a file or a folder back as it was before the step with the
// given id, or before its newest step. Whatever is there now is kept in the
// history first. A move is undone as a whole.
func (c *Change) Rollback(view *history.View, subjects []string, id string) (Undone, error) {
	u := &undoer{Change: c, view: view, force: true}
	return u.commit(subjects[:1], func() error {
		step, path, err := c.findStep(view, subjects, id)
		if err != nil {
			return err
		}
		main, size := step.Main(path)
		u.done.Restored, u.done.Size = step.ID, size
		steps := []*history.Step{step}
		if main.Path != path && main.To != path && main.To == "" || main.Before.Kind == history.Folder {
			if steps, err = c.stepsSince(view, step, path); err != nil {
				return err
			}
		}
		for _, step := range steps {
			if err := u.undo(step, path); err != nil {
				return err
			}
		}
		return nil
	})
}

// stepsSince returns the steps in the folder path, from the newest back to first.
func (c *Change) stepsSince(view *history.View, first *history.Step, path string) (steps []*history.Step, _ error) {
	for step, err := range view.Steps(first.ID, path) {
		if history.IsDamaged(err) {
			return nil, fmt.Errorf("%s cannot be put back as it was then: %w. Roll back its files, or the steps, "+
				"one by one", c.shown(path), err)
		}
		if err != nil {
			return nil, err
		}
		if step.ID != first.ID && step.Concerns(path) {
			steps = append(steps, step)
		}
	}
	return append(steps, first), nil
}

// findStep returns the step with the given id, or else the newest that touches
// one of subjects, and the subject that it touches.
func (c *Change) findStep(view *history.View, subjects []string, id string) (*history.Step, string, error) {
	if id != "" {
		parts, err := view.Get(id)
		if err != nil {
			return nil, "", err
		}
		for _, step := range parts {
			if i := slices.IndexFunc(subjects, step.Touches); i >= 0 {
				return step, subjects[i], nil
			}
		}
		return nil, "", sdk.Errorf(sdk.CodeNotFound, "snapshot not found: %s is not in the history of this path", parts[0].ID)
	}
	var damaged error
	for step, err := range view.Steps("", subjects...) {
		if history.IsDamaged(err) {
			damaged = cmp.Or(damaged, err)
			continue
		}
		if err != nil {
			return nil, "", err
		}
		i := slices.IndexFunc(subjects, step.Concerns)
		if i >= 0 && damaged != nil {
			return nil, "", sdk.Errorf(store.CodeUnreadable, "nothing was changed: %w, and it may be this path's newest. "+
				"To go back to before the step that came earlier, give snapshot_id %s", damaged, step.ID)
		}
		if i >= 0 {
			return step, subjects[i], nil
		}
	}
	if damaged != nil {
		return nil, "", fmt.Errorf("no readable snapshots for %s: %w", c.shown(subjects[0]), damaged)
	}
	return nil, "", sdk.Errorf(sdk.CodeNotFound,
		"no snapshots for %s; sandbox_history lists the changes that can be undone", c.shown(subjects[0]))
}

// Revert undoes all of steps, given newest first, as one new step, or none.
// Without force, it refuses if a file is not as its step left it.
func (c *Change) Revert(view *history.View, steps []*history.Step, force bool) (Undone, error) {
	if len(steps) == 0 {
		return Undone{}, nil
	}
	var paths []string
	for _, step := range steps {
		paths = append(paths, cmp.Or(step.Worktree, c.session.Root))
	}
	u := &undoer{Change: c, view: view, force: force}
	return u.commit(slices.Compact(paths), func() error {
		for _, step := range steps {
			if err := u.undo(step, ""); err != nil {
				return fmt.Errorf("cannot undo %s: %w", step.ID, err)
			}
			_, size := step.Main("/")
			u.done.Restored, u.done.Size = step.ID, u.done.Size+size
		}
		return nil
	})
}

// bearsOn reports whether op, which undoes part of a step, is needed to put path back.
func bearsOn(op history.Op, path string) bool {
	madeForIt := op.Before.Kind == history.Folder && op.After.Kind == history.Absent
	holdsIt := op.After.Kind == history.Folder && op.Before.Kind == history.Absent
	return op.Touches(path) || (madeForIt || holdsIt) && roots.Within(op.Path, path)
}
