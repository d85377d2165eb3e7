package history

import "strings"

// RefPath returns the path that stands for a git ref of the checkout at top. No
// such file need exist. A Ref's Target is a commit, or "ref: " and a branch. Its
// content, if it has any, is a pack of the commits that were taken off the ref.
func RefPath(top, name string) string { return top + "/.git/" + name }

// RefState returns the state of a ref with the given value, which is empty if there is no such ref.
func RefState(value string) State {
	if value == "" {
		return State{}
	}
	return State{Kind: Ref, Target: value}
}

// MovesRef reports whether o makes, moves or deletes a git ref.
func (o Op) MovesRef() bool { return o.Before.Kind == Ref || o.After.Kind == Ref }

// Ref returns the checkout and the name of the ref that o moves.
func (o Op) Ref() (top, name string) {
	i := strings.LastIndex(o.Path, "/.git/")
	return o.Path[:i], o.Path[i+len("/.git/"):]
}
