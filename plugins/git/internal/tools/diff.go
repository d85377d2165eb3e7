package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var diffTool = sdk.Tool{
	Name:        "git_diff",
	Description: "Show how tracked files differ from HEAD, or from another commit, in any checkout of the repository.",
	Effect:      sdk.Read,
	Lean:        true,
	Core:        true,
	More:        "List the files with stat, then ask for one with path.",
	Handler:     reading(diff),
}

type diffArgs struct {
	Staged *bool  `json:"staged" desc:"Whether to show only staged changes (true) or only unstaged ones (false); default: both"`
	Path   string `json:"path,omitempty" desc:"The file, folder or glob to limit the diff to"`
	Base   string `json:"base,omitempty" desc:"The revision to compare with in place of HEAD, or a range such as A..B or A...B"`
	Stat   bool   `json:"stat,omitempty" desc:"Whether to show only the number of changed lines in each file"`
	where
}

type diffResult struct {
	Staged bool `json:"staged"`
	changes
	noted
}

func (r diffResult) PlainText() string { return r.text() + r.noteLine() }

// changes describes the outcome of a comparison.
type changes struct {
	Patch     string         `json:"patch"`
	FileCount int            `json:"file_count"`
	Files     []git.FileStat `json:"files"`
}

func (c changes) text() string {
	if c.FileCount == 0 {
		return "no changes\n"
	}
	return cmp.Or(c.Patch, statLines(c.Files))
}

func diff(ctx context.Context, w *workspace.Workspace, args diffArgs) (result diffResult, err error) {
	comparison, err := args.comparison(ctx, w)
	if err != nil {
		return result, err
	}
	result.Staged = args.Staged != nil && *args.Staged
	if args.Path == "" {
		result.changes, err = compare(ctx, w.Repo, comparison, !args.Stat)
		return result, err
	}
	paths, note, err := w.Locate(ctx, args.Base, args.Path)
	if err != nil {
		return result, err
	}
	repo, path := w.Repo, paths[0]
	for inner := repo.SubmoduleAround(ctx, path); inner != nil; inner = repo.SubmoduleAround(ctx, path) {
		if comparison, err = inner.Translate(ctx, comparison); err != nil {
			return result, err
		}
		repo, path = inner.Repo, inner.Within(path)
	}
	specs, err := repo.Pathspecs(path)
	if err != nil {
		return result, err
	}
	result.changes, err = compare(ctx, repo, comparison, !args.Stat, specs...)
	result.Note = note
	if err == nil && result.FileCount == 0 && note == "" && repo.CheckKnown(ctx, specs, false) != nil {
		const note = "no tracked file matches %s; an untracked one has no diff until it is committed"
		result.Note = fmt.Sprintf(note, quotePath(paths[0]))
	}
	return result, err
}

// compare also shows the uncommitted changes inside submodules, for a comparison with the working tree.
func compare(
	ctx context.Context,
	repo *git.Repo,
	c git.Comparison,
	patch bool,
	specs ...git.Pathspec,
) (changes, error) {
	stats, err := repo.Stat(ctx, c, specs...)
	if err != nil {
		return changes{}, err
	}
	found := changes{Files: repo.FromOutermost(stats)}
	if patch && len(stats) > 0 {
		if found.Patch, err = repo.Patch(ctx, c, specs...); err != nil {
			return found, err
		}
	}
	for _, file := range stats {
		if !c.WithFiles() {
			break
		}
		if inner := repo.SubmoduleAt(ctx, file.Path); inner != nil {
			within, err := compare(ctx, inner.Repo, git.FilesAgainst("HEAD"), patch)
			if err != nil {
				return found, err
			}
			found.Files, found.Patch = append(found.Files, within.Files...), found.Patch+within.Patch
		}
	}
	found.FileCount = len(found.Files)
	return found, nil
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
