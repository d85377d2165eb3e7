package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var rebaseTool = sdk.Tool{
	Name:        "git_rebase",
	Description: "Replay the current branch's commits on top of onto.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(rebase),
}

type rebaseArgs struct {
	Onto string `json:"onto" desc:"The branch or commit to replay the commits on"`
	conflictChoice
	forceChoice
	where
}

func rebase(ctx context.Context, w *workspace.Workspace, args rebaseArgs) (*historyResult, error) {
	onto, err := w.ResolveBranch(ctx, args.Onto)
	if err != nil {
		return nil, err
	}
	st, err := statusForHistory(ctx, w)
	if err != nil {
		return nil, err
	}
	if err := guardShared(ctx, w, args.where, touches{history: args.Force, branch: true}); err != nil {
		return nil, err
	}
	own := git.Span{Tip: st.Head, Bases: []string{onto}}
	commits, err := w.SpanCommits(ctx, own)
	if err != nil {
		return nil, err
	}
	if onto == st.Head || isLineFrom(onto, commits) {
		return describeHistory(ctx, w, git.Rebase, st.Head, onto)
	}
	rewrites := len(commits) > 0
	if rewrites && !args.Force {
		if err := refuseSharedRewrite(ctx, w, st.Branch, own); err != nil {
			return nil, err
		}
	}
	change, err := planRebase(ctx, w, st, onto, commits)
	if err != nil {
		return nil, err
	}
	change.KeepConflicts = args.keep()

	// Either kind of saved commit keeps the old tip reachable.
	saved, err := w.SaveHidden(ctx, change)
	if saved == nil && err == nil && rewrites {
		saved, err = w.SaveCommit(ctx, st.Head)
	}
	if err != nil {
		return nil, err
	}
	if err := w.Apply(ctx, change, func(repo *git.Repo) error { return repo.Rebase(ctx, onto) }); err != nil {
		if saved != nil && wasUndone(err) {
			_ = w.Unsave(ctx, *saved) // it would only be clutter
		}
		return nil, explainFailure(w, git.Rebase, err, resolveAdvice)
	}
	result, err := describeHistory(ctx, w, git.Rebase, st.Head, onto)
	if err != nil {
		return nil, err
	}
	result.Saved = saved
	return result, nil
}

// statusForHistory returns the status of a checkout that has a commit, and no operation in progress.
func statusForHistory(ctx context.Context, w *workspace.Workspace) (*git.Status, error) {
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err == nil && st.Head == "" {
		_, err = w.Resolve(ctx, "HEAD")
	}
	return st, err
}

// isLineFrom reports whether the commits, each with its parents, already follow onto with no merge among them.
func isLineFrom(onto string, commits [][]string) bool {
	notSimple := func(commit []string) bool { return len(commit) != 2 }
	return len(commits) > 0 && !slices.ContainsFunc(commits, notSimple) && commits[len(commits)-1][1] == onto
}

// planRebase finds the files that a rebase may write, and refuses if that would cost uncommitted work.
func planRebase(
	ctx context.Context, w *workspace.Workspace, st *git.Status, onto string, commits [][]string,
) (workspace.Change, error) {
	change := workspace.Change{Tool: "git_rebase", Before: st}
	if edited := st.Edited(); len(edited) > 0 {
		const message = "rebase refused: tracked files have changes (%s); commit them first"
		return change, aboutFiles(codeUncommitted, message, edited)
	}
	incoming, err := w.Incoming(ctx, st.Head, onto)
	if err != nil {
		return change, err
	}
	var shas []string
	for _, commit := range commits {
		if len(commit) <= 2 { // git leaves merges out
			shas = append(shas, commit[0])
		}
	}
	replayed, err := w.IncomingFrom(ctx, shas)
	incoming = incoming.With(replayed)
	change.Paths = incoming.Paths
	return change, cmp.Or(err, refuseWorkInTheWay(ctx, w, git.Rebase, st, incoming, true))
}
