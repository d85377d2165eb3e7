package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var diffTool = sdk.Tool{
	Name:        "git_diff",
	Description: "Diff the tracked files of the working tree against HEAD.",
	Effect:      sdk.Read,
	Lean:        true,
	More:        "List the files with stat, then ask for one with path.",
	Handler:     reading(diff),
}

type diffArgs struct {
	Staged *bool  `json:"staged" desc:"true: only staged; false: only unstaged"`
	Path   string `json:"path,omitempty"`
	Base   string `json:"base,omitempty" desc:"Revision in place of HEAD, or a range A..B or A...B"`
	Stat   bool   `json:"stat,omitempty" desc:"Line counts only"`
	where
}

type diffResult struct {
	Staged bool `json:"staged"`
	changes
}

// changes describes the outcome of a comparison.
type changes struct {
	Patch     string         `json:"patch"`
	FileCount int            `json:"file_count"`
	Files     []git.FileStat `json:"files"`
}

func diff(ctx context.Context, w *workspace.Workspace, args diffArgs) (result diffResult, err error) {
	var specs []git.Pathspec
	if args.Path != "" {
		if specs, err = w.Pathspecs(args.Path); err != nil {
			return result, err
		}
	}
	comparison, err := args.comparison(ctx, w)
	if err != nil {
		return result, err
	}
	result.Staged = args.Staged != nil && *args.Staged
	result.changes, err = compare(ctx, w, comparison, !args.Stat, specs...)
	return result, err
}

func compare(
	ctx context.Context,
	w *workspace.Workspace,
	c git.Comparison,
	patch bool,
	specs ...git.Pathspec,
) (found changes, err error) {
	found.Files, err = w.Stat(ctx, c, specs...)
	if found.FileCount = len(found.Files); patch && found.FileCount > 0 {
		found.Patch, err = w.Patch(ctx, c, specs...)
	}
	return found, err
}

func (args diffArgs) comparison(ctx context.Context, w *workspace.Workspace) (c git.Comparison, err error) {
	from, to, isRange := strings.Cut(args.Base, "..")
	unstaged := args.Staged != nil && !*args.Staged
	var base string
	switch {
	case isRange && args.Staged != nil, unstaged && args.Base != "":
		return c, sdk.Errorf(sdk.CodeInvalidArgument, "this base and staged ask for different comparisons; leave one out")
	case isRange:
		return compareRange(ctx, w, from, to)
	case unstaged:
		return git.Unstaged(), nil
	case args.Base == "":
		base, err = w.HeadOrEmpty(ctx)
	default:
		base, err = w.Resolve(ctx, args.Base)
	}
	if args.Staged != nil {
		return git.IndexAgainst(base), err
	}
	return git.FilesAgainst(base), err
}

// compareRange takes the two sides of "..". A third dot means from their common ancestor.
func compareRange(ctx context.Context, w *workspace.Workspace, from, to string) (c git.Comparison, err error) {
	to, sinceFork := strings.CutPrefix(to, ".")
	if from, err = w.Resolve(ctx, cmp.Or(from, "HEAD")); err != nil {
		return c, err
	}
	if to, err = w.Resolve(ctx, cmp.Or(to, "HEAD")); err != nil {
		return c, err
	}
	if sinceFork {
		if from, err = w.MergeBase(ctx, from, to); err == nil && from == "" {
			err = sdk.Errorf(sdk.CodeNotFound, "the two revisions have no common ancestor; compare them with two dots")
		}
	}
	return git.Between(from, to), err
}
