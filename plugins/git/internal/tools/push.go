package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// Like a fetch, a push takes no lock of ours.
var pushTool = sdk.Tool{
	Name:        "git_push",
	Description: "Push a branch to the same name on a remote, never by force. The user may have to allow it first.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Network:     true,
	Handler:     reading(push),
}

type pushArgs struct {
	Branch string `json:"branch,omitempty" desc:"The local branch to push; default: the current one"`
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
	if err := w.AskToPush(ctx, "refs/heads/"+name, args.Remote, workspace.Advance); err != nil {
		return nil, err
	}
	raw, err := w.Push(ctx, remote, branch)
	if err != nil && strings.Contains(err.Error(), "\t[rejected]") {
		err = sdk.Errorf(codeNotFastForward,
			"%s has commits on %s that this branch lacks; git_fetch, git_merge them, and push again", args.Remote, name)
	}
	return &pushResult{Remote: args.Remote, Branch: name, SHA: branch.SHA, Raw: raw}, err
}
