package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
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
// given id, or before its newest change. Whatever is there now is kept in the
// history first. A move is undone as a whole.
func (c *Change) Rollback(view *history.View, subjects []string, id string, how Undo) (Undone, error) {
	u := &undoer{Change: c, Undo: how, view: view}
	return u.commit(subjects[:1], func() error {
		step, path, err := c.findStep(view, subjects, id)
		if err != nil {
			return err
		}
		main, size := step.Main(path)
		u.done.Restored, u.done.Size, u.Paths = step.ID, size, []string{path}
		steps := []*history.Step{step}
		if main.Path != path && main.To != path && main.To == "" || main.Before.Kind == history.Folder {
			if steps, err = c.stepsSince(view, step, path); err != nil {
				return err
			}
			u.Since = step.First()
		}
		for _, later := range steps {
			if later != step && later.Owner != c.session.Owner && !how.Force {
				changed, _ := later.Main(path)
				return u.changedSince(changed.Path)
			}
		}
		return u.undo(steps)
	})
}

// stepsSince returns the steps in the folder path, from the newest back to first.
func (c *Change) stepsSince(view *history.View, first *history.Step, path string) (steps []*history.Step, _ error) {
	for step, err := range view.Steps(history.IDAt(first.First()), path) {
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
	var newest *history.Step
	var subject string
	for step, err := range view.Steps("", subjects...) {
		// A run's change to the path can be older than that of a step with an earlier id.
		if newest != nil && (err != nil || step.Time.UnixNano() < newest.LastAt(subject)) {
			break
		}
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
		if i >= 0 && (newest == nil || step.LastAt(subjects[i]) > newest.LastAt(subject)) {
			newest, subject = step, subjects[i]
		}
	}
	if newest != nil {
		return newest, subject, nil
	}
	if damaged != nil {
		return nil, "", fmt.Errorf("no readable snapshots for %s: %w", c.shown(subjects[0]), damaged)
	}
	return nil, "", sdk.Errorf(sdk.CodeNotFound,
		"no snapshots for %s; sandbox_history lists the changes that can be undone", c.shown(subjects[0]))
}
