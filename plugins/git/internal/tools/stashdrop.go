package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var stashFinalizeTool = sdk.Tool{
	Name:        "git_stash_finalize",
	Description: "Drop a stash entry. git_stash_restore brings it back.",
	Effect:      sdk.Write,
	Listed:      sdk.NotInCodeProfile,
	Handler:     writingShared(stashFinalize),
}

var stashRestoreTool = sdk.Tool{
	Name:        "git_stash_restore",
	Description: "Put a dropped stash entry back, by its sha.",
	Effect:      sdk.Write,
	Listed:      sdk.NotInCodeProfile,
	Handler:     writingShared(stashRestore),
}

type stashFinalizeResult struct {
	Index      int    `json:"index"`
	DroppedSHA string `json:"dropped_sha"`
	Message    string `json:"message"`
}

func stashFinalize(ctx context.Context, w *workspace.Workspace, args entryArgs) (*stashFinalizeResult, error) {
	entry, err := args.find(ctx, w)
	if err != nil {
		return nil, err
	}
	// An entry belongs to whoever owns the branch that it was made on.
	if err := w.RefuseForeign(claims.Branch(entry.Branch())); err != nil {
		return nil, err
	}
	return &stashFinalizeResult{Index: entry.Index, DroppedSHA: entry.SHA, Message: entry.Message}, w.DropStash(ctx, entry)
}

type stashRestoreArgs struct {
	SHA     string `json:"sha" desc:"The dropped_sha that git_stash_finalize returned"`
	Message string `json:"message,omitempty" desc:"The entry's message in the stash list; default: the one that it had"`
	where
}

type stashRestoreResult struct {
	RestoredSHA string `json:"restored_sha"`
	Index       int    `json:"index"`
	Message     string `json:"message"`
}

func stashRestore(ctx context.Context, w *workspace.Workspace, args stashRestoreArgs) (*stashRestoreResult, error) {
	if err := checkSHA("sha", args.SHA); err != nil {
		return nil, err
	}
	dropped, err := w.ReadCommit(ctx, args.SHA)
	if err != nil {
		return nil, err
	}
	if ok, err := w.IsStash(ctx, dropped); err != nil {
		return nil, err
	} else if !ok {
		const message = "%s is not a stash commit; give the dropped_sha of git_stash_finalize"
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, message, dropped.ShortSHA)
	}
	stashes, err := w.Stashes(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(stashes, func(s git.Stash) bool { return s.SHA == dropped.SHA }); i >= 0 {
		return nil, sdk.Errorf(sdk.CodeAlreadyExists, "%s is already in the stash, at index %d", dropped.ShortSHA, i)
	}
	message := cmp.Or(args.Message, dropped.Summary)
	return &stashRestoreResult{RestoredSHA: dropped.SHA, Message: message}, w.StoreStash(ctx, dropped.SHA, message)
}
