package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var cherryPickTool = sdk.Tool{
	Name:        "git_cherry_pick",
	Description: "Copy commits onto the current branch.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(cherryPick),
}

var revertTool = sdk.Tool{
	Name:        "git_revert",
	Description: "Undo a commit or merge by a new commit.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(revert),
}

type cherryPickArgs struct {
	Commits []string `json:"commits" min:"1" desc:"The commits to copy, oldest first; A..B is a range"`
	conflictChoice
	where
}

type revertArgs struct {
	Commit string `json:"commit" desc:"The commit or merge to undo"`
	conflictChoice
	where
}

func cherryPick(ctx context.Context, w *workspace.Workspace, args cherryPickArgs) (*historyResult, error) {
	shas, err := w.ResolveCommits(ctx, args.Commits)
	if err != nil {
		return nil, err
	}
	if err := guardShared(ctx, w, args.where, touches{branch: true}); err != nil {
		return nil, err
	}
	return replay(ctx, w, git.CherryPick, shas, args.keep())
}

func revert(ctx context.Context, w *workspace.Workspace, args revertArgs) (*historyResult, error) {
	sha, err := w.ResolveBranch(ctx, args.Commit)
	if err != nil {
		return nil, err
	}
	if err := guardShared(ctx, w, args.where, touches{branch: true}); err != nil {
		return nil, err
	}
	return replay(ctx, w, git.Revert, []string{sha}, args.keep())
}

// replay picks or reverts all of the commits shas, or none.
func replay(
	ctx context.Context, w *workspace.Workspace, operation git.Operation, shas []string, keep bool,
) (*historyResult, error) {
	st, err := statusForHistory(ctx, w)
	if err != nil {
		return nil, err
	}
	incoming, err := w.IncomingFrom(ctx, shas)
	if err != nil {
		return nil, err
	}
	if operation == git.Revert {
		incoming.Added, incoming.Deleted = incoming.Deleted, incoming.Added
	}
	if err := refuseWorkInTheWay(ctx, w, operation, st, incoming, true); err != nil {
		return nil, err
	}
	renamed, err := w.RenameTargets(ctx, incoming, shas[0], st.Head)
	if err != nil {
		return nil, err
	}
	change := workspace.Change{
		Tool:   "git_" + strings.ReplaceAll(string(operation), "-", "_"),
		Before: st, Paths: git.Union(incoming.Paths, git.Without(renamed, st.Changed())), KeepConflicts: keep,
	}
	saved, err := w.SaveHidden(ctx, change)
	if err != nil {
		return nil, err
	}
	if err := w.Apply(ctx, change, func(repo *git.Repo) error { return repo.Replay(ctx, operation, shas) }); err != nil {
		return nil, explainFailure(w, operation, err, resolveAdvice)
	}
	result, err := describeHistory(ctx, w, operation, st.Head, "")
	if err != nil {
		return nil, err
	}
	if result.SHA == st.Head {
		return nil, sdk.Errorf(codeNothingToCommit, "the %s would change nothing, so no commit was made", operation)
	}
	made, _, err := w.Divergence(ctx, result.SHA, st.Head)
	result.Saved, result.Skipped = saved, len(shas)-made
	return result, err
}
