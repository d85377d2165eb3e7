package runs

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/sdk"
)

// maxGitRemarks bounds the lines on what came of a run's git commands.
const maxGitRemarks = 12

// enclose has the run recorded and lent a git folder, as far as it is to be. It returns the session with which to
// start the programs, and what to call when they have ended.
func (r *run) enclose(ctx context.Context) (_ *sdk.Session, finish func() sdk.Changes) {
	var recorded *sdk.Run
	if !r.plan.Unrecorded {
		recorded = &sdk.Run{
			Dir: cmp.Or(r.plan.Checkout, r.Dir), Summary: r.Summary(), LogID: r.ID, Background: r.plan.InBackground(),
		}
	}
	switch {
	case r.mayWriteGit():
		session, end := sdk.BorrowGit(ctx, r.session, sdk.GitLoan{RunID: r.ID, Dir: r.Dir, Index: r.plan.Index}, recorded)
		return session, func() sdk.Changes {
			outcome, changes := end()
			r.noteGit(outcome)
			return changes
		}
	case recorded != nil:
		return sdk.RecordPrograms(ctx, r.session, *recorded)
	}
	return r.session, func() sdk.Changes { return sdk.Changes{} }
}

// mayWriteGit reports whether the run gets a git folder of its own.
// An agent that has no shell changes git through the git tools alone, and the hooks that those start.
func (r *run) mayWriteGit() bool {
	isHook := r.plan.Index != ""
	return r.session.Isolated && (isHook || r.session.AnyCommand && !r.plan.Unrecorded)
}

func (r *run) noteGit(outcome sdk.GitOutcome) {
	if len(outcome.Remarks) > maxGitRemarks {
		outcome.Remarks = append(outcome.Remarks[:maxGitRemarks], "and more of that kind")
	}
	for _, remark := range outcome.Remarks {
		r.streams[Stderr].remark(remarkPrefix + strings.Join(strings.Fields(remark), " "))
	}
	// A commit that is not there must not pass for a success.
	if last := &r.Steps[len(r.Steps)-1]; outcome.Refused && last.ExitCode == 0 {
		last.ExitCode = 1
	}
}
