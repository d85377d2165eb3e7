package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// Subjects returns the paths whose history is that of name: what it leads to
// and, if it is a link, the link itself.
func Subjects(scope *files.Scope, name string) ([]string, error) {
	var subjects []string
	target, err := scope.Resolve(name, files.Read)
	if err == nil {
		subjects = append(subjects, target.Abs())
	}
	if entry, err := scope.Resolve(name, files.Entry); err == nil {
		subjects = append(subjects, entry.Abs())
	}
	if len(subjects) == 0 {
		return nil, err
	}
	return slices.Compact(subjects), nil
}

// RolledBack is the outcome of Rollback.
type RolledBack struct {
	// ID is the new step, and Restored the one whose Before came back.
	ID, Restored string
	Size         int64
}

// Rollback puts a file or a folder back as it was before the step with the
// given id, or before its newest step. Whatever is there now is kept in the
// history first. A move is undone as a whole.
func (c *Change) Rollback(name, id string) (done RolledBack, err error) {
	subjects, err := Subjects(c.scope, name)
	if err != nil {
		return done, err
	}
	c.undoing = true
	done.ID, err = c.commit(func() error {
		step, path, err := c.findStep(subjects, id)
		if err != nil {
			return err
		}
		if step == nil {
			return sdk.Errorf(
				sdk.CodeNotFound,
				"no snapshots for %s; sandbox_history lists the changes that can be undone",
				cmp.Or(name, "."),
			)
		}
		main, size := step.Main(path)
		done.Restored, done.Size = step.ID, size
		for _, op := range inverse(step.Ops) {
			madeForIt := op.Before.Kind == history.Folder && roots.Within(op.Path, path)
			if main.To != "" || op.Touches(path) || madeForIt {
				if err := c.redo(op, true); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return done, err
}

// findStep returns the step with the given id, or else the newest that touches
// one of subjects, and the subject that it touches.
func (c *Change) findStep(subjects []string, id string) (*history.Step, string, error) {
	if id != "" {
		step, err := c.log.Get(id)
		if err != nil {
			return nil, "", err
		}
		if i := slices.IndexFunc(subjects, step.Touches); i >= 0 {
			return step, subjects[i], nil
		}
		return nil, "", sdk.Errorf(sdk.CodeNotFound, "snapshot not found: %s is not in the history of this path", step.ID)
	}
	for step, err := range c.log.Steps(c.ctx) {
		if err != nil {
			return nil, "", err
		}
		if i := slices.IndexFunc(subjects, step.Concerns); i >= 0 {
			return step, subjects[i], nil
		}
	}
	return nil, "", nil
}

// Revert undoes all of steps, given newest first, as one new step, or none.
// Without force, it refuses if a file is not as its step left it.
func (c *Change) Revert(steps []*history.Step, force bool) (id string, err error) {
	c.undoing = true
	return c.commit(func() error {
		for _, step := range steps {
			for _, op := range inverse(step.Ops) {
				if err := c.redo(op, force); err != nil {
					return fmt.Errorf("cannot undo %s: %w", step.ID, err)
				}
			}
		}
		return nil
	})
}

// redo plans op, which comes from the history, against the files as they will be by then.
func (c *Change) redo(op history.Op, force bool) error {
	if op.To != "" {
		return c.redoRename(op, force)
	}
	now, err := c.look(op.Path)
	switch {
	case err != nil || now.Same(op.After) || op.After.Kind == history.Special:
		return err
	case !force && !now.Same(op.Before):
		return c.changedSince(op.Path)
	case now.Kind != history.Absent && (now.Kind == history.Folder) != (op.Before.Kind == history.Folder || op.After.Kind == history.Folder):
		return sdk.Errorf(CodeConflict, "%s has changed between file and folder; move it away first", c.paths[op.Path])
	case op.After.Kind != history.Absent:
		if err := c.addParents(op.Path); err != nil {
			return err
		}
	}
	c.add(history.Op{Path: op.Path, Before: now, After: op.After})
	return c.checkKeepable(c.paths[op.Path], now.Size)
}

func (c *Change) redoRename(op history.Op, force bool) error {
	moved := map[string]history.State{}
	for _, suffix := range slices.Sorted(maps.Keys(op.Moved)) {
		now, err := c.look(op.Path + suffix)
		switch {
		case err != nil:
			return err
		case suffix == "" && now.Kind == history.Absent:
			return sdk.Errorf(CodeConflict, "%s is no longer there to move back; undo the later changes first", c.paths[op.Path])
		case !force && !now.Same(op.Moved[suffix]):
			return c.changedSince(op.Path + suffix)
		case now.Kind != history.Absent:
			moved[suffix] = now
		}
	}
	if there, err := c.look(op.To); err != nil {
		return err
	} else if there.Kind != history.Absent {
		return sdk.Errorf(
			CodeConflict,
			"%s cannot be moved back, since %s exists again; move or delete that first",
			c.paths[op.Path],
			c.paths[op.To],
		)
	}
	if err := c.addParents(op.To); err != nil {
		return err
	}
	c.add(history.Op{Path: op.Path, To: op.To, Moved: moved})
	return nil
}

func (c *Change) changedSince(path string) error {
	return sdk.Errorf(
		CodeConflict,
		"%s has been changed since; undo the later changes too with --since, or overwrite it with --force",
		c.paths[path],
	)
}
