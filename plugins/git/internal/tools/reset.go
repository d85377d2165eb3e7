package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var resetTool = sdk.Tool{
	Name:        "git_reset",
	Description: "Move the current branch to target. Work that this discards is saved first.",
	Effect:      sdk.Write,
	Handler:     writing(reset),
}

type resetArgs struct {
	Mode   string `json:"mode" enum:"soft,mixed,hard"`
	Target string `json:"target"`
	Force  bool   `json:"force,omitempty" desc:"Allow hard over changes while a stash exists"`
	where
}

type resetResult struct {
	Mode         string     `json:"mode"`
	Target       string     `json:"target"`
	PreviousHead *string    `json:"previous_head"`
	CurrentHead  string     `json:"current_head"`
	Saved        *git.Saved `json:"saved"`
}

func reset(ctx context.Context, w *workspace.Workspace, args resetArgs) (*resetResult, error) {
	target, err := w.Resolve(ctx, args.Target)
	if err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	result := &resetResult{Mode: args.Mode, Target: args.Target, PreviousHead: nullable(st.Head), CurrentHead: target}
	switch {
	case args.Mode == "hard":
		result.Saved, err = prepareHardReset(ctx, w, st, target, args.Force)
	case args.Mode == "mixed" && len(git.Among(git.Paths(st.Staged), git.Paths(st.Unstaged))) > 0:
		result.Saved, err = w.Save(ctx, st, "git_reset") // the index has content that no file does
	}
	if err != nil {
		return nil, err
	}
	return result, w.Reset(ctx, args.Mode, target)
}

func prepareHardReset(
	ctx context.Context,
	w *workspace.Workspace,
	st *git.Status,
	target string,
	force bool,
) (*git.Saved, error) {
	if st.Dirty() && !force {
		if stashes, err := w.Stashes(ctx); err != nil {
			return nil, err
		} else if len(stashes) > 0 {
			return nil, sdk.Errorf(
				codeUncommitted,
				"reset --hard refused: tracked files have changes and a stash exists, so they may be an applied stash; undo that with git_stash_abort, or pass force",
			)
		}
	}
	return saveBeforeCheckout(ctx, w, st, target, "git_reset")
}
