package tools

import (
	"context"
	"maps"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// sideChoice is the argument of the tools that conclude a conflict.
type sideChoice struct {
	Resolve map[string]string `json:"resolve,omitempty" desc:"The side to keep for each conflicted path that has no markers: ours (HEAD's), theirs or disk"`
}

// asOnDisk is the choice that keeps a file as it is.
const asOnDisk = "disk"

var sides = map[string]git.Side{"ours": git.Ours, "theirs": git.Theirs}

// settle carries out the caller's choices. It first refuses if a conflict that
// has no markers is still as git left it, since a commit would then take a side that nobody chose.
func (c sideChoice) settle(ctx context.Context, w *workspace.Workspace, open workspace.InProgress) error {
	if len(c.Resolve) == 0 && len(open.Start.Undecided) == 0 {
		return nil
	}
	conflicts, err := w.Unmerged(ctx)
	if err != nil {
		return err
	}
	choices, err := c.byPath(ctx, w, git.Union(conflicts, open.Start.Paths()))
	if err != nil {
		return err
	}
	var undecided []string
	for _, left := range open.Start.Undecided {
		path := string(left.Path)
		if choices[path] == "" && slices.Contains(conflicts, path) && w.StateOf(path).Content == left.Content {
			undecided = append(undecided, path)
		}
	}
	if len(undecided) > 0 {
		const message = "the conflicts in %s have no markers, as when a file is binary or one side deleted it. " +
			`Call again with resolve, such as {"PATH": "theirs"}: "ours" is HEAD's side (in a rebase, the new base), ` +
			`"theirs" is the commit that is being brought in, and "disk" keeps what is there now`
		return aboutFiles(codeChoiceNeeded, message, undecided)
	}
	// A choice that an earlier call has carried out is no longer among the conflicts.
	for _, path := range git.Among(slices.Sorted(maps.Keys(choices)), conflicts) {
		if choices[path] == asOnDisk {
			continue
		}
		if err := takeSide(ctx, w, open, path, sides[choices[path]]); err != nil {
			return err
		}
	}
	return nil
}

// byPath checks the choices, and returns them by their paths from the top of the checkout.
func (c sideChoice) byPath(ctx context.Context, w *workspace.Workspace, known []string) (map[string]string, error) {
	choices := map[string]string{}
	for given, choice := range c.Resolve {
		if _, isSide := sides[choice]; !isSide && choice != asOnDisk {
			return nil, sdk.Errorf(sdk.CodeInvalidArgument,
				`resolve takes "ours", "theirs" or "disk" for each path, not %q`, clip.Line(choice, 100))
		}
		paths, _, err := w.Locate(ctx, "", given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(known, paths[0]) {
			return nil, sdk.Errorf(sdk.CodeInvalidArgument,
				"resolve names %s, which is not in conflict; git_status shows the files that are", quotePath(paths[0]))
		}
		choices[paths[0]] = choice
	}
	return choices, nil
}

// takeSide saves the file first, unless it is as git left it.
func takeSide(
	ctx context.Context,
	w *workspace.Workspace,
	open workspace.InProgress,
	path string,
	side git.Side,
) error {
	now := w.StateOf(path)
	untouched := slices.ContainsFunc(open.Start.Undecided, func(left git.FileState) bool {
		return string(left.Path) == path && left.Content == now.Content
	})
	if !untouched {
		if _, err := w.Save(ctx, &git.Status{Head: open.Start.Head}, "taking a side", path); err != nil {
			return err
		}
	}
	return w.TakeSide(ctx, path, side)
}
