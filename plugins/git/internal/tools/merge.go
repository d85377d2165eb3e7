package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var mergeTool = sdk.Tool{
	Name: "git_merge",
	Description: "Merge branch into into_branch, where that is checked out. " +
		"A merge into the main checkout's branch must first pass the project's checks.",
	Effect:     sdk.Write,
	Listed:     sdk.NotBesideAShell,
	Lean:       true,
	OwnTimeout: true,           // the checks take the time that they need
	Handler:    reading(merge), // which checkout to write is not known yet
}

type mergeArgs struct {
	Branch     string `json:"branch" desc:"The branch or commit to merge"`
	IntoBranch string `json:"into_branch" desc:"The branch that gets the merge"`
	FFOnly     bool   `json:"ff_only,omitempty" desc:"Whether to refuse unless into_branch can be fast-forwarded"`
	conflictChoice
	where
}

type mergeResult struct {
	Branch     string `json:"branch"`
	IntoBranch string `json:"into_branch"`
	SHA        string `json:"sha"`
	ShortSHA   string `json:"short_sha"`
	WorkingDir string `json:"working_dir"`
	Raw        string `json:"raw"`
	// Saved holds bytes of the overwritten files that git had no copy of.
	Saved *git.Saved `json:"saved,omitempty"`
}

func (r *mergeResult) PlainText() string {
	return fmt.Sprintf("[%s %s] %s\n", r.IntoBranch, r.ShortSHA, r.Raw) + savedLine(r.Saved)
}

func merge(ctx context.Context, from *workspace.Workspace, args mergeArgs) (*mergeResult, error) {
	source, err := from.ResolveBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	if result, landed, err := mergeByLanding(ctx, from, source, args); landed {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, from.Session.Timeout)
	defer cancel()
	w, err := openTarget(ctx, from, args.IntoBranch)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	change, err := planMerge(ctx, w, source, args)
	if err != nil {
		return nil, err
	}
	result := &mergeResult{Branch: args.Branch, IntoBranch: args.IntoBranch, WorkingDir: w.Path}
	if result.Saved, err = w.SaveHidden(ctx, change); err != nil {
		return nil, err
	}
	message := fmt.Sprintf("Merge branch '%s' into %s", args.Branch, args.IntoBranch)
	err = w.Apply(ctx, change, func(repo *git.Repo) (err error) {
		result.Raw, err = repo.Merge(ctx, source, message, args.FFOnly)
		return err
	})
	if err != nil {
		return nil, explainFailure(w, git.Merge, err, mergeAdvice(w, args))
	}
	result.SHA, err = w.Head(ctx)
	result.ShortSHA = git.Short(result.SHA)
	return result, err
}

// mergeAdvice keeps the resolving of conflicts out of the checkout that all agents share.
func mergeAdvice(w *workspace.Workspace, args mergeArgs) string {
	if w.Linked() {
		return `to resolve them, merge again with on_conflict "keep"`
	}
	const advice = `resolve them in your own worktree: call git_merge with branch %q, into_branch %q and ` +
		`on_conflict "keep", edit the files, call git_continue there, and then repeat this merge`
	return fmt.Sprintf(advice, args.IntoBranch, args.Branch)
}

// openTarget opens for change the checkout that is on branch.
func openTarget(ctx context.Context, from *workspace.Workspace, branch string) (*workspace.Workspace, error) {
	if err := git.CheckName(branch); err != nil {
		return nil, err
	}
	if err := from.RefuseForeign(claims.Branch(branch)); err != nil {
		return nil, err
	}
	for _, checkout := range from.All() {
		if checkout.Branch() != branch {
			continue
		}
		w, err := workspace.Write(ctx, from.Session, checkout.Path)
		// The checkout may have been switched during the wait for its lock.
		if err != nil || w.Branch() == branch {
			return w, err
		}
		w.Close()
	}
	return nil, whyNotCheckedOut(ctx, from, branch)
}

func whyNotCheckedOut(ctx context.Context, from *workspace.Workspace, branch string) error {
	if _, err := from.LocalBranch(ctx, branch); err != nil {
		return err
	}
	for _, checkout := range from.All() {
		if repo := git.Open(from.Session, checkout); repo.DetachedFrom() == branch {
			if err := workspace.InProgressIn(ctx, from.Session, repo).Refusal(); err != nil {
				return err
			}
		}
	}
	const message = "%s is not checked out, and git_merge switches no checkout; " +
		"give it a worktree with git_worktree_add, then merge again"
	return sdk.Errorf(codeNotCheckedOut, message, branch)
}

// planMerge finds the files that a merge may write, and refuses if that would cost uncommitted work.
func planMerge(ctx context.Context, w *workspace.Workspace, source string, args mergeArgs) (workspace.Change, error) {
	change := workspace.Change{Tool: "git_merge", KeepConflicts: args.keep()}
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return change, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return change, err
	}
	change.Before = st
	if st.Head == "" {
		_, err := w.LocalBranch(ctx, args.IntoBranch) // it has no commit, so it does not exist yet
		return change, err
	}
	base, err := w.MergeBase(ctx, st.Head, source)
	switch {
	case err != nil || base == "" || base == source:
		return change, err // git itself explains unrelated histories, and a merge with nothing to do
	case args.FFOnly && base != st.Head:
		const message = "%s has commits that %s lacks; merge without ff_only, or first merge the other way"
		return change, sdk.Errorf(codeNotFastForward, message, args.IntoBranch, args.Branch)
	}
	incoming, err := w.Incoming(ctx, base, source)
	if err != nil {
		return change, err
	}
	renamed, err := w.RenameTargets(ctx, incoming, base, st.Head)
	if err != nil {
		return change, err
	}
	change.Paths = git.Union(incoming.Paths, git.Without(renamed, st.Changed()))
	return change, refuseWorkInTheWay(ctx, w, git.Merge, st, incoming, !args.FFOnly)
}
