package change

import (
	"errors"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

// redoGit notes a change that undoes what a run did to git. An agent may take back only its own.
func (u *undoer) redoGit(step *history.Step, op history.Op, c gitstep.Change) {
	if u.session.Owner != "" && step.Owner != u.session.Owner {
		u.leave(op, "another has changed "+c.Summary()+", so only the user can put that back, with `lds undo "+step.ID+"`")
		return
	}
	u.gitChanges = append(u.gitChanges, c)
}

// planGit plans the changes that redoGit has noted, as one for each checkout.
func (u *undoer) planGit() error {
	for _, c := range gitstep.Join(u.gitChanges) {
		planned, err := c.Plan(u.ctx, u.session, u.Force && u.session.Owner == "")
		if errors.Is(err, gitstep.ErrChangedSince) {
			return sdk.Errorf(
				CodeConflict,
				"%w, so nothing was undone. Undo the later steps first, or name the files to put back",
				err,
			)
		} else if err != nil {
			return sdk.Errorf(CodeConflict, "git cannot be put back, so nothing was undone: %w. Name the files to put back", err)
		}
		if !planned.IsEmpty() {
			u.ops = append(u.ops, history.GitOp(planned, 0))
		}
	}
	return nil
}
