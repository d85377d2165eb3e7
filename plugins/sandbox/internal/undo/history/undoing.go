package history

// An Undoing says that the step with the ID was taken back, in whole or Partly.
type Undoing struct {
	ID     string
	Partly bool
}

// An Undone tells how a step stands. It is zero if the step is in force.
type Undone struct {
	// By is the step that took it back.
	By     string
	Partly bool
}

// Undoings works out which steps have been taken back. An undoing that has
// itself been undone does not count.
type Undoings map[string]Undone

// Note must be given every step, from the newest back. After that u has the step's standing under its ID.
func (u Undoings) Note(step *Step) {
	own := u[step.ID]
	if own.By != "" && !own.Partly {
		return
	}
	for _, undone := range step.Undoes {
		if known := u[undone.ID]; known.By == "" || known.Partly {
			u[undone.ID] = Undone{By: step.ID, Partly: undone.Partly || own.Partly}
		}
	}
}
