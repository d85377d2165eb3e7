package tools

import (
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

var stashListTool = sdk.Tool{
	Name:        "git_stash_list",
	Description: "List the stash, which all worktrees share.",
	Effect:      sdk.Read,
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(stashList),
}

var stashShowTool = sdk.Tool{
	Name:        "git_stash_show",
	Description: "Show a stash entry's patch and untracked files.",
	Effect:      sdk.Read,
	More:        "For one file, use git_diff with path and base SHA^..SHA.",
	Listed:      sdk.NotInCodeProfile,
	Handler:     reading(stashShow),
}

type stashListResult struct {
	Stashes []git.Stash `json:"stashes"`
}

func stashList(ctx context.Context, w *workspace.Workspace, _ where) (stashListResult, error) {
	stashes, err := w.Stashes(ctx)
	return stashListResult{stashes}, err
}

type stashShowArgs struct {
	Index int `json:"index" min:"0" desc:"The entry's place in the stash list, where 0 is the newest"`
	where
}

type stashShowResult struct {
	git.Stash
	Patch          string   `json:"patch"`
	FileCount      int      `json:"file_count"`
	Files          []string `json:"files"`
	UntrackedPaths []string `json:"untracked_paths"`
}

func stashShow(ctx context.Context, w *workspace.Workspace, args stashShowArgs) (*stashShowResult, error) {
	entry, err := entryArgs{Index: args.Index}.find(ctx, w)
	if err != nil {
		return nil, err
	}
	found, err := compare(ctx, w.Repo, entry.Changes(), true)
	if err != nil {
		return nil, err
	}
	result := &stashShowResult{Stash: entry, Patch: found.Patch, FileCount: found.FileCount}
	for _, file := range found.Files {
		result.Files = append(result.Files, file.Path)
	}
	result.UntrackedPaths, err = w.StashedUntracked(ctx, entry)
	return result, err
}

// entryArgs choose an entry of the stash.
type entryArgs struct {
	Index       int    `json:"index" min:"0" desc:"The entry's place in the stash list, where 0 is the newest"`
	ExpectedSHA string `json:"expected_sha,omitempty" desc:"The sha that the entry must have, in case the list has shifted"`
	where
}

func (args entryArgs) find(ctx context.Context, w *workspace.Workspace) (git.Stash, error) {
	if args.ExpectedSHA != "" {
		if err := checkSHA("expected_sha", args.ExpectedSHA); err != nil {
			return git.Stash{}, err
		}
	}
	stashes, err := w.Stashes(ctx)
	if err != nil {
		return git.Stash{}, err
	}
	if args.Index >= len(stashes) {
		const message = "no stash entry at index %d (there are %d); see git_stash_list"
		return git.Stash{}, sdk.Errorf(sdk.CodeNotFound, message, args.Index, len(stashes))
	}
	entry := stashes[args.Index]
	if !strings.HasPrefix(entry.SHA, strings.ToLower(args.ExpectedSHA)) {
		const message = "stash index shifted: entry %d is now %s, not %s; find it again with git_stash_list"
		return entry, sdk.Errorf(codeStashShifted, message, args.Index, entry.SHA, args.ExpectedSHA)
	}
	return entry, nil
}

func checkSHA(argument, sha string) error {
	if len(sha) < 7 || len(sha) > 64 || strings.Trim(sha, "0123456789abcdefABCDEF") != "" {
		return sdk.Errorf(sdk.CodeInvalidArgument, "%s must be 7 or more hex digits, not %q", argument, clip.Line(sha, 100))
	}
	return nil
}
