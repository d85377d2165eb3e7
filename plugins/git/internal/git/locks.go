package git

import (
	"context"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// lockPatience is how long a write waits for another git to finish with the index.
const lockPatience = 2 * time.Second

// AwaitIndex waits briefly until no other git holds the checkout's index.
func (r *Repo) AwaitIndex(ctx context.Context) error {
	for deadline := time.Now().Add(lockPatience); r.hasGitFile("index.lock"); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Now().After(deadline) {
			const message = "another git holds %s, as when a person is writing a commit message; nothing was " +
				"changed. Try again later, or work in a worktree. If no git is running, a person can delete that file"
			return sdk.Errorf(CodeFailed, message, r.gitFile("index.lock"))
		}
	}
	return nil
}

// Processes returns the ids of the gits that are running in this checkout or,
// if everywhere is set, in any checkout of the repository. Git works from the
// top of its checkout, so only one of these can hold a lock there.
func (r *Repo) Processes(ctx context.Context, everywhere bool) ([]int, error) {
	all, err := runningGits(ctx)
	var pids []int
	for pid, dir := range all {
		checkout, held := r.Holding(dir)
		if roots.Within(r.CommonDir, dir) || held && (everywhere || checkout.Path == r.Path) {
			pids = append(pids, pid)
		}
	}
	return pids, err
}
