package tools

import (
	"cmp"
	"context"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// A fetch touches no checkout, and git locks each ref that it moves. So it
// takes no lock of ours, which a slow network would keep from other agents.
var fetchTool = sdk.Tool{
	Name:        "git_fetch",
	Description: "Fetch from a configured remote.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Network:     true,
	Handler:     reading(fetch),
}

type fetchArgs struct {
	remoteArg
	Refspec string `json:"refspec,omitempty" desc:"The one branch or tag to fetch; default: all"`
	Prune   bool   `json:"prune,omitempty" desc:"Whether to forget branches that the remote has deleted"`
	where
}

type fetchResult struct {
	Remote  string  `json:"remote"`
	Refspec *string `json:"refspec"`
	Prune   bool    `json:"prune"`
	Raw     string  `json:"raw"`
}

func (r *fetchResult) PlainText() string { return cmp.Or(r.Raw, "nothing new") + "\n" }

func fetch(ctx context.Context, w *workspace.Workspace, args fetchArgs) (*fetchResult, error) {
	remote, err := w.Remote(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	raw, err := w.Fetch(ctx, remote, args.Refspec, args.Prune)
	return &fetchResult{Remote: args.Remote, Refspec: nullable(args.Refspec), Prune: args.Prune, Raw: raw}, err
}
