package private

import (
	"github.com/lds/lds/internal/gitstep"
)

// noteIntent stores the moves that are about to be made, with what the index has just taken. If this process is killed
// after a move, the next one can then tell that from someone else's, and make it part of the run's step.
func (m *merge) noteIntent(moves []*move) error {
	intent := gitstep.Change{Checkout: m.Path, Index: m.change.Index}
	for _, mv := range moves {
		if mv.isAllowed() {
			intent.Refs = append(intent.Refs, gitstep.Ref{Name: mv.name, Old: mv.old, New: mv.new})
		}
	}
	if len(intent.Refs) == 0 {
		return nil
	}
	m.agreed.Intent = &intent
	defer func() { m.agreed.Intent, m.agreedMore = nil, true }() // the merge's own end stores what has come of it
	return m.saveAgreement()
}

// resume takes over what a merge had done when its process was killed.
func (m *merge) resume() {
	intent := m.agreed.Intent
	if intent == nil {
		return
	}
	m.agreed.Intent, m.agreedMore = nil, true
	m.change.Index = intent.Index
	for _, r := range intent.Refs {
		if m.realRefs[r.Name] == r.New {
			m.noteMove(&move{name: r.Name, old: r.Old, new: r.New})
		}
	}
	m.Changes, m.change = append(m.Changes, m.change), gitstep.Change{Checkout: m.Path}
}
