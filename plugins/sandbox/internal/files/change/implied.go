package change

import (
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/roots"
)

// A run that makes a folder and deletes it again has no op for that folder. Another run's file may have been in it
// meanwhile. Undoing both then makes the folder for that file, and no op takes it away.

// addImpliedParents is addParents, and remembers the folders that it adds.
func (u *undoer) addImpliedParents(path string) error {
	planned := len(u.ops)
	err := u.addParents(path)
	for _, op := range u.ops[planned:] {
		u.implied = append(u.implied, op.Path)
	}
	return err
}

// removeImplied plans to remove the folder at path, if the plan has made it only for files that have gone again.
func (u *undoer) removeImplied(path string) (removed bool, _ error) {
	if !slices.Contains(u.implied, path) {
		return false, nil
	}
	var inside []string
	for _, op := range u.ops {
		if op.To != "" && (roots.Within(op.Path, path) || roots.Within(op.To, path)) {
			return false, nil // another folder may have been moved here
		}
		inside = append(inside, op.Path, op.To)
	}
	inside = slices.DeleteFunc(inside, func(other string) bool { return other == "" || !roots.Within(path, other) })
	slices.Sort(inside)
	var removals []history.Op
	for _, other := range slices.Backward(slices.Compact(inside)) {
		switch state, err := u.plannedState(other); {
		case err != nil:
			return false, err
		case isFolder(state) && slices.Contains(u.implied, other):
			removals = append(removals, history.Op{Path: other, Before: state})
		case state.Kind != history.Absent:
			return false, nil
		}
	}
	for _, op := range removals {
		if err := u.add(op); err != nil {
			return false, err
		}
	}
	return true, nil
}
