package change

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/refs"
	"github.com/lds/lds/sdk"
)

// redoRef plans op, which moves a git ref back. Only the operator may: an agent
// could get round the git tools' guards of a branch by it.
func (u *undoer) redoRef(step *history.Step, op history.Op) error {
	if c, ok := op.GitChange(); ok {
		u.redoGit(step, op, c)
		return nil
	}
	top, name := op.Ref()
	checkout, ok := refs.Open(u.ctx, u.session, top)
	if !ok {
		u.leave(op, "its checkout has been removed")
		return nil
	}
	if u.refValues[top] == nil {
		values, err := checkout.Read()
		if err != nil {
			return err
		}
		u.refValues[top] = values
	}
	now, wanted := u.refValues[top][name], op.After.Target
	if now == wanted {
		return nil
	}
	if u.session.Owner != "" {
		u.leave(op, "a rollback moves no branch; before the step it was "+describeRef(wanted))
		return nil
	}
	if now != op.Before.Target {
		if !u.Force {
			return sdk.Errorf(CodeConflict, "%s has moved since; undo the later steps too with --since, move it anyway with "+
				"--force, or name the files to put back", name)
		}
		u.done.Overwritten = append(u.done.Overwritten, op.Path)
	}
	obstacle := checkout.Obstacle(name, wanted)
	if wanted == "" && refs.BranchOf(u.refValues[top][refs.Head]) == name && op.Before.Target != now {
		obstacle = "it is checked out, and has new commits"
	}
	if obstacle != "" {
		return sdk.Errorf(CodeConflict, "%s cannot be moved back: %s", name, obstacle)
	}
	u.refValues[top][name] = wanted
	before := history.RefState(now)
	before.Open = checkout.Pack(name, now, wanted)
	u.ops = append(u.ops, history.Op{Path: op.Path, Before: before, After: op.After})
	return nil
}

func describeRef(value string) string {
	if branch := refs.BranchOf(value); branch != "" {
		return "on " + strings.TrimPrefix(branch, "refs/heads/")
	} else if value == "" {
		return "not there"
	}
	return "at " + value
}

func (c *Change) moveRef(ctx context.Context, op history.Op) error {
	if change, ok := op.GitChange(); ok {
		return change.Apply(ctx, c.session)
	}
	top, name := op.Ref()
	checkout, ok := refs.Open(ctx, c.session, top)
	if !ok {
		return changedError{top}
	}
	return checkout.Move(name, op.Before.Target, op.After.Target, op.After.Open)
}
