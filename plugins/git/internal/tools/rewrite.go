package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// forceChoice is the argument of the tools that replace commits.
type forceChoice struct {
	Force bool `json:"force,omitempty" desc:"Rewrite pushed or shared commits"`
}

// refuseSharedRewrite returns an error if others may rely on the commits that are about to leave branch.
func refuseSharedRewrite(ctx context.Context, w *workspace.Workspace, branch string, leaving git.Span) error {
	const advice = "; add a new commit instead, or pass force"
	remote, local, err := w.OtherHolders(ctx, leaving, branch)
	switch {
	case err != nil:
		return err
	case len(remote) > 0:
		return sdk.Errorf(codeShared, "this would rewrite commits that are pushed to %s"+advice, firstFew(remote))
	case len(local) > 0:
		return sdk.Errorf(codeShared, "this would rewrite commits that are also on %s"+advice, firstFew(local))
	case branch == "":
		return nil
	}
	claim, err := w.Claims.Look(claims.Branch(branch))
	if err == nil && claim.Standing != claims.Mine {
		return sdk.Errorf(codeShared, "this would rewrite %s, which you do not own and others share"+advice, branch)
	}
	return err
}

// A historyResult tells what a rebase, a cherry-pick, a revert or git_continue has made.
type historyResult struct {
	Operation git.Operation `json:"operation"`
	Branch    *string       `json:"branch"`
	SHA       string        `json:"sha"`
	ShortSHA  string        `json:"short_sha"`
	// PreviousHead is the old tip. If the branch no longer has it, Saved keeps it.
	PreviousHead string     `json:"previous_head"`
	Saved        *git.Saved `json:"saved,omitempty"`
	// Commits are the new ones, newest first.
	commitList
	// Skipped counts the commits whose changes were there already.
	Skipped int `json:"skipped,omitempty"`
}

func (r *historyResult) PlainText() string {
	branch := "HEAD"
	if r.Branch != nil {
		branch = *r.Branch
	}
	if r.SHA == r.PreviousHead {
		return branch + " is unchanged, at " + r.ShortSHA + "\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s -> %s\n", branch, git.Short(r.PreviousHead), r.ShortSHA)
	for _, commit := range r.Commits {
		fmt.Fprintf(&text, "%s %s\n", commit.ShortSHA, commit.Summary)
	}
	if r.HasMore {
		text.WriteString("[more; see git_log]\n")
	}
	if r.Skipped > 0 {
		fmt.Fprintf(&text, "skipped %d whose changes were there already\n", r.Skipped)
	}
	return text.String() + savedLine(r.Saved)
}

// describeHistory reports on the commits that HEAD has gained since previous, apart from those of base.
func describeHistory(
	ctx context.Context, w *workspace.Workspace, operation git.Operation, previous, base string,
) (*historyResult, error) {
	const mostListed = 20
	head, err := w.Head(ctx)
	if err != nil {
		return nil, err
	}
	result := &historyResult{
		Operation: operation, Branch: nullable(w.Branch()), SHA: head, ShortSHA: git.Short(head), PreviousHead: previous,
	}
	if head == previous {
		return result, nil
	}
	query := git.LogQuery{Revision: cmp.Or(base, previous) + ".." + head, Limit: mostListed}
	return result, result.fill(ctx, w.Repo, query)
}

const resolveAdvice = `to resolve them, call again with on_conflict "keep"`

// wasUndone reports whether err is that of a change which left the checkout as it was.
func wasUndone(err error) bool {
	failure, ok := errors.AsType[*workspace.Failure](err)
	return err != nil && (!ok || failure.Undone)
}
