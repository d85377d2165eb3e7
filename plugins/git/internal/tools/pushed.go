package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var unpushedCommitsTool = sdk.Tool{
	Name:        "git_unpushed_commits",
	Description: "List a branch's commits that the remote lacked at the last fetch.",
	Effect:      sdk.Read,
	More:        "Use git_log with a range as ref.",
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(unpushedCommits),
}

var isPushedTool = sdk.Tool{
	Name:        "git_is_pushed",
	Description: "Tell whether the remote had a commit at the last fetch.",
	Effect:      sdk.Read,
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(isPushed),
}

var tagPushedTool = sdk.Tool{
	Name:        "git_tag_pushed",
	Description: "Ask the remote whether it has a tag.",
	Effect:      sdk.Read,
	Network:     true,
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(tagPushed),
}

// maxUnpushed bounds the list of unpushed commits, but not their count.
const maxUnpushed = 1000

type unpushedArgs struct {
	Branch string `json:"branch" desc:"The local branch whose commits to list"`
	remoteArg
	where
}

type unpushedResult struct {
	Branch     string `json:"branch"`
	Remote     string `json:"remote"`
	RemoteHead string `json:"remote_head"`
	Count      int    `json:"count"`
	commitList
}

func unpushedCommits(ctx context.Context, w *workspace.Workspace, args unpushedArgs) (*unpushedResult, error) {
	branch, err := w.LocalBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	remote, err := w.Remote(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	result := &unpushedResult{Branch: args.Branch, Remote: args.Remote}
	if result.RemoteHead, err = w.Resolve(ctx, remote.Tracking()+branch.Name); err != nil {
		return nil, fmt.Errorf("%s was never pushed to %s, or needs a git_fetch: %w", args.Branch, args.Remote, err)
	}
	if result.Count, _, err = w.Divergence(ctx, branch.SHA, result.RemoteHead); err != nil {
		return nil, err
	}
	query := git.LogQuery{Revision: result.RemoteHead + ".." + branch.SHA, Limit: maxUnpushed}
	return result, result.fill(ctx, w.Repo, query)
}

type isPushedArgs struct {
	Commit string `json:"commit" desc:"The commit to look for, as any revision"`
	remoteArg
	where
}

type isPushedResult struct {
	Commit string   `json:"commit"`
	Remote string   `json:"remote"`
	Pushed bool     `json:"pushed"`
	Refs   []string `json:"refs"`
}

func isPushed(ctx context.Context, w *workspace.Workspace, args isPushedArgs) (*isPushedResult, error) {
	sha, err := w.Resolve(ctx, args.Commit)
	if err != nil {
		return nil, err
	}
	remote, err := w.Remote(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	refs, err := w.RefsContaining(ctx, sha, remote.Tracking())
	return &isPushedResult{Commit: args.Commit, Remote: args.Remote, Pushed: len(refs) > 0, Refs: refs}, err
}

type tagPushedArgs struct {
	Tag string `json:"tag" desc:"The name of the tag, such as v1.2.0"`
	remoteArg
	where
}

type tagPushedResult struct {
	Tag        string   `json:"tag"`
	Remote     string   `json:"remote"`
	Pushed     bool     `json:"pushed"`
	RemoteRefs []string `json:"remote_refs"`
}

func tagPushed(ctx context.Context, w *workspace.Workspace, args tagPushedArgs) (*tagPushedResult, error) {
	remote, err := w.Remote(ctx, args.Remote)
	if err != nil {
		return nil, err
	}
	lines, err := w.RemoteTags(ctx, remote, args.Tag)
	return &tagPushedResult{Tag: args.Tag, Remote: args.Remote, Pushed: len(lines) > 0, RemoteRefs: lines}, err
}
