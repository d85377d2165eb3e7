package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var remoteListTool = sdk.Tool{
	Name:        "git_remote_list",
	Description: "List the remotes and their URLs.",
	Effect:      sdk.Read,
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(remoteList),
}

// remoteArg chooses a remote.
type remoteArg struct {
	Remote string `json:"remote" default:"origin" desc:"The name of a configured remote"`
}

type remoteListResult struct {
	Remotes []git.Remote `json:"remotes"`
}

func remoteList(ctx context.Context, w *workspace.Workspace, _ where) (remoteListResult, error) {
	remotes, err := w.Remotes(ctx)
	return remoteListResult{remotes}, err
}
