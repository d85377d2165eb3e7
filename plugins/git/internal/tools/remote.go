package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var remoteListTool = sdk.Tool{
	Name:        "git_remote_list",
	Description: "List the remotes and their URLs.",
	Effect:      sdk.Read,
	Offered:     sdk.NotInCodeProfile,
	Handler:     reading(remoteList),
}

// Fetch and push touch no checkout, and git locks each ref that they move. So
// they take no lock of ours, which a slow network would keep from other agents.

var fetchTool = sdk.Tool{
	Name:        "git_fetch",
	Description: "Fetch from a configured remote.",
	Effect:      sdk.Write,
	Network:     true,
	Handler:     reading(fetch),
}

var pushTool = sdk.Tool{
	Name:        "git_push",
	Description: "Push a branch (default: current) to the same name on a remote. Never forced.",
	Effect:      sdk.Write,
	Network:     true,
	Offered:     func(s sdk.Settings) bool { return workspace.Config.Get(s).AllowPush },
	Handler:     reading(push),
}

// remoteArg chooses a remote.
type remoteArg struct {
	Remote string `json:"remote" default:"origin" desc:"Its name"`
}

type remoteListResult struct {
	Remotes []git.Remote `json:"remotes"`
}

func remoteList(ctx context.Context, w *workspace.Workspace, _ where) (remoteListResult, error) {
	remotes, err := w.Remotes(ctx)
	return remoteListResult{remotes}, err
}

type fetchArgs struct {
	remoteArg
	Refspec string `json:"refspec,omitempty" desc:"One branch or tag; default all"`
	Prune   bool   `json:"prune,omitempty" desc:"Forget deleted branches"`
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

type pushArgs struct {
	Branch string `json:"branch,omitempty" desc:"Default: the current one"`
	remoteArg
	where
}

type pushResult struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	SHA    string `json:"sha"`
	Raw    string `json:"raw"`
}

func (r *pushResult) PlainText() string { return r.Raw + "\n" }

func push(ctx context.Context, w *workspace.Workspace, args pushArgs) (*pushResult, error) {
	remote, err := w.Remote(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	name := args.Branch
	if name == "" {
		if name, err = w.CurrentBranch(ctx); err != nil {
			return nil, err
		}
	}
	if name == "" {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "HEAD is detached; name the branch to push")
	}
	branch, err := w.LocalBranch(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := w.RefuseForeign(claims.Branch(name)); err != nil {
		return nil, err
	}
	raw, err := w.Push(ctx, remote, branch)
	if err != nil && strings.Contains(err.Error(), "\t[rejected]") {
		err = sdk.Errorf(
			codeNotFastForward,
			"%s has commits on %s that this branch lacks; git_fetch, git_merge them, and push again",
			args.Remote,
			name,
		)
	}
	return &pushResult{Remote: args.Remote, Branch: name, SHA: branch.SHA, Raw: raw}, err
}
