package landing

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
)

// join joins the work with the commit target, at which the checkout stands. It
// leaves the checkout at the commit that results, and returns that.
func (l *Landing) join(ctx context.Context, c *checkout, target string) (string, error) {
	var err error
	switch l.Strategy {
	case Squash:
		err = l.squash(ctx, c, target)
	case Rebase:
		err = l.rebase(ctx, c, target)
	case Merge:
		err = c.JoinByMerge(ctx, l.SHA, fmt.Sprintf("Merge branch '%s' into %s", l.Name, l.Into))
	}
	if err == nil {
		return c.Head(ctx)
	}
	if st, statusErr := c.Status(ctx); statusErr == nil && len(st.Conflicts()) > 0 {
		return "", l.conflict(st.Conflicts())
	}
	if l.Strategy == Merge && c.Merging() {
		return "", fmt.Errorf("nothing landed: %w\nThe merge is undone. If the project's hooks allow no merge commit, "+
			`use strategy "squash" or "rebase"`, err)
	}
	return "", fmt.Errorf("nothing landed: %w", err)
}

func (l *Landing) squash(ctx context.Context, c *checkout, target string) error {
	joined, err := c.StageMerge(ctx, l.SHA)
	if err != nil {
		return err
	}
	if tree, err := c.TreeOf(ctx, target); err != nil || tree == joined {
		return err
	}
	messages, err := c.MessagesSince(ctx, target, l.SHA)
	if err != nil {
		return err
	}
	if len(messages) == 0 {
		messages = []string{"Land " + l.Name}
	}
	return c.CommitStaged(ctx, strings.Join(messages, "\n\n"))
}

// rebase replays the work's commits. That leaves out its merges, which may have
// changes of their own, so with those the result must be what a merge gives.
func (l *Landing) rebase(ctx context.Context, c *checkout, target string) error {
	hasMerges, err := c.HasMergesSince(ctx, target, l.SHA)
	if err != nil {
		return err
	}
	if !hasMerges {
		return c.JoinByRebase(ctx, l.SHA, target)
	}
	want, err := c.StageMerge(ctx, l.SHA)
	if err != nil {
		return err
	}
	if err := c.ResetClean(ctx, target); err != nil {
		return err
	}
	if err := c.JoinByRebase(ctx, l.SHA, target); err != nil {
		return err
	}
	if got, err := c.TreeOf(ctx, "HEAD"); err != nil || got == want {
		return err
	}
	return sdk.Errorf(sdk.CodeInvalidArgument,
		`a rebase would drop changes that are in the merge commits of %s; use strategy "merge" or "squash"`, l.Name)
}

func (l *Landing) conflict(files []string) error {
	return sdk.Errorf(CodeConflict, "nothing landed: %s conflicts with %s in %s. %s, then call git_land again",
		l.Name, l.Into, git.FirstFew(files, 20), l.howToResolve(),
	).WithDetails(struct {
		Files      []string `json:"files"`
		WorkingDir string   `json:"working_dir"`
	}{files, l.From.Path})
}

func (l *Landing) howToResolve() string {
	if l.Strategy == Rebase || l.Name == git.Short(l.SHA) {
		return fmt.Sprintf(`Resolve that in your worktree: call git_rebase there with onto %q and on_conflict "keep", `+
			"edit out the markers, call git_continue", l.Into)
	}
	return fmt.Sprintf(`Resolve that in your worktree: call git_merge with branch %q, into_branch %q and `+
		`on_conflict "keep", edit out the markers, call git_continue`, l.Into, l.Name)
}
