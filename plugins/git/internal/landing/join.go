package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/sdk"
)

// mostInBatch keeps agents that never stop coming from putting the checks off for ever.
const mostInBatch = 128

// joinWaiting joins the waiting work, each piece on top of the last, and returns
// the members that are to be checked. Work that comes meanwhile is taken too.
func (b *batch) joinWaiting(ctx context.Context) (chain []*member, err error) {
	tip := b.target
	for added := b.newcomers(); len(added) > 0; added = b.newcomers() {
		for _, m := range added {
			joined, err := b.join(ctx, m, tip)
			if err != nil {
				return nil, err
			}
			if !joined {
				if err := b.checkout.ResetClean(ctx, tip); err != nil {
					return nil, err
				}
				continue
			}
			chain, tip = append(chain, m), m.commit
			if m.checks.Definition != b.checks.Definition {
				return chain, nil // no other work is judged by checks that have yet to land
			}
		}
		if len(b.members) >= mostInBatch {
			break
		}
	}
	return chain, nil
}

// join joins a member's work with the commit tip, at which the checkout stands,
// and reports whether the result is to be checked. If not, the member has its
// outcome, or waits for a later batch since the work before it may yet be turned back.
func (b *batch) join(ctx context.Context, m *member, tip string) (joined bool, err error) {
	first := tip == b.target
	m.commit, err = commitJoin(ctx, b.root.Session, b.checkout.As(m.Identity), m.Entry, tip)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case !first && (err != nil || m.commit == tip):
		return false, nil
	case err != nil:
		m.turnBack(err)
		return false, nil
	case m.commit == tip:
		m.status.State, m.status.Outcome = queue.Landed, &queue.Outcome{Before: tip, After: tip}
		return false, nil
	}
	if m.paths, err = b.checkout.ChangedPaths(ctx, git.Between(tip, m.commit)); err != nil {
		return false, err
	}
	if m.checks, err = sdk.FindChecks(ctx, b.root.Session, b.checkout.Path); err != nil {
		return false, nothingLanded(err)
	}
	if !first && m.checks.Definition != b.checks.Definition {
		return false, nil
	}
	if m.checks.Fault != "" {
		m.turnBack(sdk.Errorf(sdk.CodeInvalidConfig,
			"nothing landed, since the project's checks are not fully understood: %s", m.checks.Fault))
		return false, nil
	}
	concerns, err := b.concerns(ctx, m)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(concerns, func(concern string) bool { return !slices.Contains(m.Approved, concern) }) {
		m.status.State = queue.AwaitingApproval
		m.status.Outcome = &queue.Outcome{Before: b.target, Concerns: concerns}
		return false, nil
	}
	m.status.State = queue.Checking
	return true, nil
}

// commitJoin joins the work with the commit tip by its strategy. It leaves the
// checkout at the commit that results, and returns that.
func commitJoin(ctx context.Context, s *sdk.Session, c *git.Repo, work queue.Entry, tip string) (string, error) {
	var err error
	switch work.Strategy {
	case queue.Squash:
		err = squash(ctx, c, work, tip)
	case queue.Rebase:
		err = rebase(ctx, c, work, tip)
	case queue.FastForward:
		err = fastForward(ctx, c, work, tip)
	case queue.Merge:
		err = c.JoinByMerge(ctx, work.SHA, fmt.Sprintf("Merge branch '%s' into %s", work.Branch, work.Into))
	default:
		err = sdk.Errorf(sdk.CodeInvalidArgument, "%q is not a strategy", work.Strategy)
	}
	if err == nil {
		return c.Head(ctx)
	}
	if files, unreadable := c.Unmerged(ctx); unreadable == nil && len(files) > 0 {
		return "", conflict(s, work, files)
	}
	if work.Strategy == queue.Merge && c.Merging() {
		return "", fmt.Errorf("nothing landed: %w\nThe merge is undone. If the project's hooks allow no merge commit, "+
			`use strategy "squash" or "rebase"`, err)
	}
	return "", nothingLanded(err)
}

func squash(ctx context.Context, c *git.Repo, work queue.Entry, tip string) error {
	joined, err := c.StageMerge(ctx, work.SHA)
	if err != nil {
		return err
	}
	if tree, err := c.TreeOf(ctx, tip); err != nil || tree == joined {
		return err
	}
	messages, err := c.MessagesSince(ctx, tip, work.SHA)
	if err != nil {
		return err
	}
	if len(messages) == 0 {
		messages = []string{"Land " + work.Branch}
	}
	return c.CommitStaged(ctx, strings.Join(messages, "\n\n"))
}

// rebase replays the work's commits. That leaves out its merges, which may have
// changes of their own, so with those the result must be what a merge gives.
func rebase(ctx context.Context, c *git.Repo, work queue.Entry, tip string) error {
	hasMerges, err := c.HasMergesSince(ctx, tip, work.SHA)
	if err != nil {
		return err
	}
	if !hasMerges {
		return c.JoinByRebase(ctx, work.SHA, tip)
	}
	want, err := c.StageMerge(ctx, work.SHA)
	if err != nil {
		return err
	}
	if err := c.ResetClean(ctx, tip); err != nil {
		return err
	}
	if err := c.JoinByRebase(ctx, work.SHA, tip); err != nil {
		return err
	}
	if got, err := c.TreeOf(ctx, "HEAD"); err != nil || got == want {
		return err
	}
	return sdk.Errorf(sdk.CodeInvalidArgument,
		`a rebase would drop changes that are in the merge commits of %s; use strategy "merge" or "squash"`, work.Branch)
}

func fastForward(ctx context.Context, c *git.Repo, work queue.Entry, tip string) error {
	switch base, err := c.MergeBase(ctx, tip, work.SHA); {
	case err != nil || base == work.SHA:
		return err
	case base != tip:
		return sdk.Errorf(CodeNotFastForward,
			"%s has commits that %s lacks; merge without ff_only, or first merge the other way", work.Into, work.Branch)
	}
	return c.ResetClean(ctx, work.SHA)
}

func conflict(s *sdk.Session, work queue.Entry, files []string) error {
	command := "merge"
	advice := fmt.Sprintf(`call git_merge with branch %q, into_branch %q and on_conflict "keep"`, work.Into, work.Branch)
	if work.Strategy == queue.Rebase || work.Branch == git.Short(work.SHA) {
		command, advice = "rebase", fmt.Sprintf(`call git_rebase there with onto %q and on_conflict "keep"`, work.Into)
	}
	if s.AnyCommand && !s.HasTool("git_merge") {
		advice = fmt.Sprintf("run `git %s %s` there", command, work.Into)
	}
	return sdk.Errorf(CodeConflict, "nothing landed: %s conflicts with %s in %s. Resolve that in your worktree: %s, "+
		"edit out the markers, conclude that, and then land again",
		work.Branch, work.Into, listing.FirstFew(files, 20), advice,
	).WithDetails(struct {
		Files      []string `json:"files"`
		WorkingDir string   `json:"working_dir"`
		Aborted    bool     `json:"aborted"`
	}{files, work.Worktree, true})
}
