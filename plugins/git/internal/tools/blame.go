package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var blameTool = sdk.Tool{
	Name:        "git_blame",
	Description: "Show the commit that last changed each line of a file.",
	Effect:      sdk.Read,
	More:        "Ask for a range with start_line and end_line.",
	Handler:     reading(blame),
}

type blameArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line" default:"1" min:"1"`
	EndLine   int    `json:"end_line,omitempty" min:"1"`
	where
}

type blameResult struct {
	Path string `json:"path"`
	git.Blame
}

func blame(ctx context.Context, w *workspace.Workspace, args blameArgs) (result blameResult, err error) {
	if args.EndLine != 0 && args.EndLine < args.StartLine {
		return result, sdk.Errorf(
			sdk.CodeInvalidArgument,
			"end_line (%d) must not be less than start_line (%d)",
			args.EndLine,
			args.StartLine,
		)
	}
	if result.Path, err = w.Relative(args.Path); err != nil {
		return result, err
	}
	result.Blame, err = w.Blame(ctx, result.Path, args.StartLine, args.EndLine)
	return result, err
}
