package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var stashPushTool = sdk.Tool{
	Name:        "git_stash_push",
	Description: "Move uncommitted changes into a new stash entry.",
	Effect:      sdk.Write,
	Handler:     writingShared(stashPush),
}

type stashPushArgs struct {
	Message          string   `json:"message,omitempty"`
	Paths            []string `json:"paths,omitempty"`
	IncludeUntracked bool     `json:"include_untracked,omitempty"`
	where
}

func stashPush(ctx context.Context, w *workspace.Workspace, args stashPushArgs) (entry git.Stash, err error) {
	paths, err := w.Confine(args.Paths)
	if err != nil {
		return entry, err
	}
	specs, err := w.ExactPathspecs(ctx, paths...)
	if err != nil {
		return entry, err
	}
	head, err := w.Resolve(ctx, "HEAD")
	if err != nil {
		return entry, err
	}
	if err := cmp.Or(w.InProgress(ctx).Refusal(), w.CheckKnownAt(ctx, head, specs, args.IncludeUntracked)); err != nil {
		return entry, err
	}
	st, err := w.Status(ctx, specs...)
	if err != nil {
		return entry, err
	}
	nothing := sdk.Errorf(codeNothingToStash, "nothing to stash in %s; untracked files need include_untracked", w.Path)
	if !st.Dirty() && (!args.IncludeUntracked || len(st.Untracked) == 0) {
		return entry, nothing
	}
	// git would delete, and not stash, what stands in the place of a deleted file.
	gone := git.Gone(st.Staged, st.Unstaged)
	risked := git.Without(w.FilesAt(gone), slices.Concat(gone, git.Paths(st.Staged)))
	if args.IncludeUntracked {
		risked = git.Without(risked, st.Untracked)
	}
	if len(risked) > 0 {
		return entry, aboutFiles(
			codeUncommitted,
			"stash refused: untracked files (%s) stand where a tracked file was, and would be lost; move them, or pass include_untracked",
			risked,
		)
	}
	before, err := w.Stashes(ctx)
	if err != nil {
		return entry, err
	}
	if err := w.PushStash(ctx, args.Message, specs, st, args.IncludeUntracked); err != nil {
		return entry, err
	}
	after, err := w.Stashes(ctx)
	if len(after) <= len(before) { // git does not stash changes inside a submodule
		return entry, cmp.Or(err, error(nothing))
	}
	return after[0], nil
}
