package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var continueTool = sdk.Tool{
	Name:        "git_continue",
	Description: "Go on with your merge, once its conflicts are edited out.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     writing(continueOperation),
}

func continueOperation(ctx context.Context, w *workspace.Workspace, _ where) (*commitResult, error) {
	if _, err := ownOperation(ctx, w); err != nil {
		return nil, err
	}
	return commit(ctx, w, commitArgs{Message: w.PreparedMessage()})
}
