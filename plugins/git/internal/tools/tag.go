package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var tagTool = sdk.Tool{
	Name:        "git_tag",
	Description: "Make a tag. An existing one is never moved.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     reading(tag), // git locks the one ref that it makes
}

type tagArgs struct {
	Name    string `json:"name" desc:"The name of the new tag, such as v1.2.0"`
	Ref     string `json:"ref" default:"HEAD" desc:"The commit to tag"`
	Message string `json:"message,omitempty" desc:"A message, which makes it an annotated tag"`
	where
}

type tagResult struct {
	Name      string `json:"name"`
	SHA       string `json:"sha"`
	Annotated bool   `json:"annotated"`
}

func (r *tagResult) PlainText() string { return r.Name + " is at " + git.Short(r.SHA) + "\n" }

func tag(ctx context.Context, w *workspace.Workspace, args tagArgs) (*tagResult, error) {
	if strings.ContainsRune(args.Message, 0) {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "message cannot hold a NUL byte")
	}
	// git prefers a tag to a branch of the same name, so such a tag would mislead everyone.
	taken, err := w.RefsNamed(ctx, args.Name)
	if err != nil {
		return nil, err
	}
	if len(taken) > 0 {
		return nil, sdk.Errorf(sdk.CodeAlreadyExists, "%s already exists; choose another name", taken[0])
	}
	sha, err := w.ResolveBranch(ctx, args.Ref)
	if err != nil {
		return nil, err
	}
	return &tagResult{Name: args.Name, SHA: sha, Annotated: args.Message != ""}, w.Tag(ctx, args.Name, sha, args.Message)
}
