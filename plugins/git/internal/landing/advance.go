package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/listing"
	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/prepare"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// land moves the target to the commit of the last of members, which has passed, and reports whether it did.
func (b *batch) land(ctx context.Context, members []*member, passed verdict) (bool, error) {
	if slices.ContainsFunc(members, func(m *member) bool { return !m.Alive() }) {
		// Work whose agent was stopped does not land. The next batch checks the rest without it.
		return false, nil
	}
	last := members[len(members)-1]
	kept := map[*member][]string{}
	for _, m := range members {
		for _, worktree := range b.worktreesOf([]*member{m}) {
			kept[m] = prepare.KeepSubmoduleCommits(ctx, m.commit, worktree, b.source.Repo)
		}
	}
	saved, err := b.advance(ctx, last.commit)
	if blocked, ok := errors.AsType[*inTheWay](err); ok {
		return false, blocked.turnBack(members)
	}
	if err != nil {
		return false, err
	}
	notes := slices.Compact(passed.Notes)
	if len(members) > 1 {
		notes = append(notes, fmt.Sprintf("It was checked and landed in one batch of %d.", len(members)))
	}
	for _, m := range members {
		m.status.State, m.status.Outcome = queue.Landed, &queue.Outcome{
			Before: b.target, After: last.commit, Checks: passed.Checks, Notes: slices.Concat(notes, kept[m]), Saved: saved,
		}
	}
	b.target, b.checks, b.setupFails = last.commit, last.checks, new(passed.SetupFails)
	return true, nil
}

// worktreesOf returns those of the members' checkouts that still exist.
func (b *batch) worktreesOf(members []*member) (repos []*git.Repo) {
	for _, m := range members {
		if checkout, ok := roots.FindCheckout(m.Worktree); ok && checkout.CommonDir == b.root.CommonDir {
			repos = append(repos, b.root.At(checkout))
		}
	}
	return repos
}

// inTheWay is the error for uncommitted files of the target's checkout that a landing would overwrite.
type inTheWay struct {
	Files []string `json:"files"`
}

func (e *inTheWay) Error() string { return "uncommitted files are in the way" }

// turnBack turns back the members whose work meets those files. The others wait for the next batch.
func (e *inTheWay) turnBack(members []*member) error {
	const message = "the checks passed, but nothing landed: " +
		"the target's checkout has uncommitted files in the way (%s). " +
		"Unless they are yours, leave them as they are: ask the user to commit or stash them, and call again"
	found := false
	for _, m := range members {
		met := slices.DeleteFunc(slices.Clone(e.Files), func(file string) bool {
			return !slices.ContainsFunc(m.paths, func(path string) bool {
				return strings.HasPrefix(file+"/", path+"/") || strings.HasPrefix(path, file+"/")
			})
		})
		if len(met) > 0 {
			m.turnBack(sdk.Errorf(CodeUncommitted, message, listing.FirstFew(met, 20)).WithDetails(inTheWay{met}))
			found = true
		}
	}
	if !found {
		return sdk.Errorf(CodeUncommitted, message, listing.FirstFew(e.Files, 20)).WithDetails(e)
	}
	return nil
}

// advance moves the target to a commit that descends from it, along with the
// checkout that is on it. Once begun, it is not stopped by the end of ctx.
func (b *batch) advance(ctx context.Context, to string) (saved *git.Saved, _ error) {
	branch := b.leader.Into
	dir, err := b.root.CheckedOut(ctx, branch)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		err = b.advanceBranch(ctx, to)
	} else {
		saved, err = b.advanceCheckout(ctx, dir, to)
	}
	if err == nil {
		return saved, nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	switch tip, tipErr := b.root.Tip(ctx, branch); {
	case tipErr == nil && tip == to:
		return saved, nil // only what follows the move has failed, such as a hook
	case tipErr == nil && tip != b.target:
		return nil, errTargetMoved
	}
	return nil, fmt.Errorf("the checks passed, but nothing landed: %w", err)
}

func (b *batch) advanceBranch(ctx context.Context, to string) error {
	w, err := workspace.Manage(ctx, b.root.Session)
	if err != nil {
		return err
	}
	defer w.Close()
	branch := b.leader.Into
	if err := cmp.Or(w.RefuseForeign(claims.Branch(branch)), w.RefuseOperationOn(ctx, branch)); err != nil {
		return err
	}
	if dir, err := w.CheckedOut(ctx, branch); err != nil || dir != "" {
		return cmp.Or(err, errTargetMoved)
	}
	return w.AdvanceBranch(context.WithoutCancel(ctx), branch, b.target, to)
}

func (b *batch) advanceCheckout(ctx context.Context, dir, to string) (*git.Saved, error) {
	w, err := workspace.Write(ctx, b.root.Session, dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	if st.Branch != b.leader.Into || st.Head != b.target {
		return nil, errTargetMoved
	}
	incoming, err := w.Incoming(ctx, b.target, to)
	if err != nil {
		return nil, err
	}
	risked, err := w.InTheWayOf(ctx, incoming)
	if err != nil {
		return nil, err
	}
	if risked = append(risked, git.Among(st.Edited(), incoming.Paths)...); len(risked) > 0 {
		return nil, &inTheWay{risked}
	}
	ctx = context.WithoutCancel(ctx)
	change := workspace.Change{Tool: "git_land", Before: st, Paths: incoming.Paths}
	saved, err := w.SaveHidden(ctx, change)
	if err != nil {
		return nil, err
	}
	return saved, w.Apply(ctx, change, func(repo *git.Repo) error {
		_, err := repo.Merge(ctx, to, "git_land", true)
		return err
	})
}
