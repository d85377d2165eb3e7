package history

import (
	"math"
	"slices"
	"sync"

	"github.com/lds/lds/sdk/roots"
)

// maxTrail bounds how many changes to one file are followed back.
const maxTrail = 1000

// A moment is when an op was applied. Ops that have one time go by their place in their step.
type moment struct {
	at    int64
	index int
}

func (m moment) isBefore(other moment) bool {
	return m.at < other.at || m.at == other.at && m.index < other.index
}

// WithRunning tells the View how to find what runs that have not ended have changed so far.
// Only [View.OnlyChangedBy] takes those into account.
func (v *View) WithRunning(steps func() []*Step) { v.running = sync.OnceValue(steps) }

// OnlyChangedBy reports whether owner alone has changed the file at path, from a
// state for which known returns true to the state now. Any change that no step
// explains is someone else's. So is that of a Long step, and with beyondDoubt, of any that is Unsure.
func (v *View) OnlyChangedBy(
	owner, path string, now State, beyondDoubt bool, known func(path string, state State) bool,
) bool {
	until := moment{at: math.MaxInt64}
	for range maxTrail {
		if known(path, now) {
			return true
		}
		step, when := v.lastChange(path, until)
		if step == nil || owner == "" || step.Owner != owner || step.Long || beyondDoubt && step.Unsure {
			return false
		}
		switch op := step.Ops[when.index]; {
		case op.To != "" && roots.Within(op.To, path):
			path = op.Path + path[len(op.To):]
		case op.To != "" || op.Whole:
			return now.Kind == Absent
		case op.SetsFileMode():
			now.Mode = op.Before.Mode
		case !op.After.Equal(v.ctx, now):
			return false
		default:
			now = op.Before
		}
		until = when
	}
	return false
}

// lastChange returns the step whose op was the last to change the entry at path
// before until, or nil.
func (v *View) lastChange(path string, until moment) (last *Step, when moment) {
	for _, step := range v.stepsTouching(path) {
		for i, op := range step.Ops {
			at := moment{op.At, i}
			changesIt := op.Path == path || (op.To != "" || op.Whole) && roots.Within(op.Path, path) ||
				op.To != "" && roots.Within(op.To, path)
			if changesIt && at.isBefore(until) && (last == nil || when.isBefore(at)) {
				last, when = step, at
			}
		}
	}
	return last, when
}

func (v *View) stepsTouching(path string) []*Step {
	if steps, ok := v.touching[path]; ok {
		return steps
	}
	var steps []*Step
	if v.running != nil {
		steps = slices.Clone(v.running())
	}
	for step, err := range v.Steps("", path) {
		if len(steps) == maxTrail {
			break
		}
		if err == nil && step.Touches(path) {
			steps = append(steps, step)
		}
	}
	v.touching = map[string][]*Step{path: steps}
	return steps
}
