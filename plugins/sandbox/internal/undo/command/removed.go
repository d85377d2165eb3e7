package command

import (
	"math"
	"os"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

// isRemoved reports whether step was made in a worktree, and none is there now.
func isRemoved(step *history.Step) bool {
	checkout, ok := roots.FindCheckout(step.Worktree)
	return step.Worktree != "" && (!ok || checkout.Path != step.Worktree)
}

// isReplaced reports whether step was made in a worktree whose place a later one has taken.
func isReplaced(step *history.Step) bool {
	marker := step.Worktree + "/.git"
	knowsBirth := step.Worktree != "" && disk.IsOlder(marker, math.MaxInt64)
	return knowsBirth && !disk.IsOlder(marker, step.Time.UnixNano())
}

// namesRemoved reports whether one of paths is, or lies in, the removed worktree of one of steps.
func namesRemoved(paths []string, steps []*history.Step) bool {
	return slices.ContainsFunc(steps, func(step *history.Step) bool {
		isInside := func(path string) bool { return roots.Within(step.Worktree, path) }
		return slices.ContainsFunc(paths, isInside) && isRemoved(step)
	})
}

// withoutRemoved leaves out the steps of worktrees that have been removed, and names each of those once.
// Their work has landed, which is a step of its own, or has been dropped. So no file is left to put back.
func withoutRemoved(steps []*history.Step) (rest []*history.Step, left []change.Left) {
	for _, step := range steps {
		isNamed := func(l change.Left) bool { return l.Path == step.Worktree }
		switch {
		case !isRemoved(step) && !isReplaced(step):
			rest = append(rest, step)
		case !slices.ContainsFunc(left, isNamed):
			why := "that worktree has been removed; its steps can be reverted by ID, and the last is " + step.ID
			left = append(left, change.Left{Path: step.Worktree, Why: why})
		}
	}
	return rest, left
}

// sessionFor returns the session in which steps can be undone. That for a worktree
// which has been removed has a plain folder at its place as the root.
func (p project) sessionFor(steps []*history.Step) (_ *sdk.Session, cleanUp func(), _ error) {
	for _, step := range steps {
		if !isRemoved(step) || roots.Within(p.session.Root, step.Worktree) {
			continue
		}
		if slices.ContainsFunc(steps, func(other *history.Step) bool { return other.Worktree != step.Worktree }) {
			return nil, nil, sdk.Errorf(change.CodeConflict, "nothing was reverted: %s was made in the worktree %s, which "+
				"has been removed. Revert that by its ID, and the others from a later point", step.ID, step.Worktree)
		}
		inside := *p.session
		inside.Root = step.Worktree
		if _, err := os.Lstat(inside.Root); err == nil {
			return &inside, func() {}, nil
		}
		// The folder goes again if nothing has been put in it.
		return &inside, func() { _ = os.Remove(inside.Root) }, os.MkdirAll(inside.Root, 0o777)
	}
	return p.session, func() {}, nil
}
