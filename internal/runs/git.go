package runs

import (
	"context"
	"strings"

	"github.com/lds/lds/sdk"
)

// maxGitRemarks bounds the lines on what came of a run's git commands.
const maxGitRemarks = 12

// borrowGit returns the flags that let the run's programs write to git, and what to call when they have ended.
// An agent that has no shell changes git through the git tools alone, and the hooks that those start.
func (r *run) borrowGit(ctx context.Context) (flags []string, collect func()) {
	if !r.session.Isolated || r.plan.Index == "" && (!r.session.AnyCommand || r.plan.Unrecorded) {
		return nil, func() {}
	}
	flags, end := sdk.BorrowGit(ctx, r.session, sdk.GitLoan{RunID: r.ID, Dir: r.Dir, Index: r.plan.Index})
	return flags, func() {
		outcome := end()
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
}
