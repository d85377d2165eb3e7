package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
)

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
