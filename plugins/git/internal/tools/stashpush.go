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
	Listed:      sdk.NotInCodeProfile,
	Handler:     writingShared(stashPush),
}

type stashPushArgs struct {
	Message          string   `json:"message,omitempty" desc:"The entry's message in the stash list"`
	Paths            []string `json:"paths,omitempty" desc:"The files, folders or globs to stash; default: all changes"`
	IncludeUntracked bool     `json:"include_untracked,omitempty" desc:"Whether to stash untracked files too"`
	where
}

type stashPushResult struct {
	git.Stash
	// Saved holds bytes that the entry lacks, such as those that a clean filter strips.
	Saved *git.Saved `json:"saved,omitempty"`
}

func stashPush(ctx context.Context, w *workspace.Workspace, args stashPushArgs) (result stashPushResult, err error) {
	if err := guardShared(ctx, w, args.where, touches{files: true}); err != nil {
		return result, err
	}
	paths, err := w.Confine(ctx, args.Paths)
	if err != nil {
		return result, err
	}
	specs, err := w.ExactPathspecs(ctx, paths...)
	if err != nil {
		return result, err
	}
	head, err := w.Resolve(ctx, "HEAD")
	if err != nil {
		return result, err
	}
	if err := cmp.Or(w.InProgress(ctx).Refusal(), w.CheckKnownAt(ctx, head, specs, args.IncludeUntracked)); err != nil {
		return result, err
	}
	st, err := w.Status(ctx, specs...)
	if err != nil {
		return result, err
	}
	nothing := sdk.Errorf(codeNothingToStash, "nothing to stash in %s; untracked files need include_untracked", w.Path)
	if !st.Dirty() && (!args.IncludeUntracked || len(st.Untracked) == 0) {
		return result, nothing
	}
	// git would delete, and not stash, what stands in the place of a deleted file.
	gone := git.Gone(st.Staged, st.Unstaged)
	risked := git.Without(w.FilesAt(gone), slices.Concat(gone, git.Paths(st.Staged)))
	if args.IncludeUntracked {
		risked = git.Without(risked, st.Untracked)
	}
	if len(risked) > 0 {
		const message = "stash refused: untracked files (%s) stand where a tracked file was, and would be lost; " +
			"move them, or pass include_untracked"
		return result, aboutFiles(codeUncommitted, message, risked)
	}
	change := workspace.Change{Tool: "git_stash_push", Before: st, Paths: st.Edited()}
	if args.IncludeUntracked {
		change.Paths = git.Union(change.Paths, st.Untracked)
	}
	if result.Saved, err = saveWhatStashDrops(ctx, w, &change, specs); err != nil {
		return result, err
	}
	before, err := w.Stashes(ctx)
	if err != nil {
		return result, err
	}
	push := func(*git.Repo) error { return w.PushStash(ctx, args.Message, specs, st, args.IncludeUntracked) }
	if err := w.Apply(ctx, change, push); err != nil {
		return result, err
	}
	after, err := w.Stashes(ctx)
	if len(after) <= len(before) { // git does not stash changes inside a submodule
		return result, cmp.Or(err, error(nothing))
	}
	result.Stash = after[0]
	return result, nil
}

// saveWhatStashDrops saves the bytes that git stash would neither store nor
// leave, and adds the files that it may overwrite unasked to change.
func saveWhatStashDrops(
	ctx context.Context, w *workspace.Workspace, change *workspace.Change, specs []git.Pathspec,
) (*git.Saved, error) {
	converted, err := w.Converted(ctx, change.Paths)
	if err != nil {
		return nil, err
	}
	unchecked, err := w.Unchecked(ctx, specs...)
	if err != nil {
		return nil, err
	}
	hidden, err := w.Hidden(ctx, git.Without(unchecked.Paths, slices.Concat(change.Paths, unchecked.SkipWorktree)))
	if err != nil || len(converted)+len(hidden) == 0 {
		return nil, err
	}
	change.Paths = git.Union(change.Paths, hidden)
	return w.Save(ctx, &git.Status{Head: change.Before.Head}, change.Tool, append(converted, hidden...)...)
}
