package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var restoreTool = sdk.Tool{
	Name:        "git_restore",
	Description: "Discard the uncommitted changes to tracked paths, after saving them.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     writing(restore),
}

type restoreArgs struct {
	Paths  []string `json:"paths" min:"1"`
	Source string   `json:"source,omitempty" desc:"Revision to take the files from; default HEAD"`
	where
}

type restoreResult struct {
	Restored []string   `json:"restored"`
	Saved    *git.Saved `json:"saved"`
}

func restore(ctx context.Context, w *workspace.Workspace, args restoreArgs) (result restoreResult, err error) {
	paths, err := w.Confine(args.Paths)
	if err != nil {
		return result, err
	}
	specs, err := w.ExactPathspecs(ctx, paths...)
	if err != nil {
		return result, err
	}
	// Files from another commit stay unstaged, so that new ones meet the dotfile guard.
	fromHead := args.Source == "" || args.Source == "HEAD"
	var source string
	if fromHead {
		source, err = w.HeadOrEmpty(ctx)
	} else {
		source, err = w.Resolve(ctx, args.Source)
	}
	if err != nil {
		return result, err
	}
	if err := w.CheckKnownAt(ctx, source, specs, false); err != nil {
		return result, err
	}
	if result.Restored, err = differing(ctx, w, source, specs, fromHead); err != nil || len(result.Restored) == 0 {
		return result, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return result, err
	}
	if result.Saved, err = saveBeforeCheckout(ctx, w, st, source, "git_restore"); err != nil {
		return result, err
	}
	return result, w.Restore(ctx, source, specs, fromHead)
}

// differing lists the selected files that are not as in source: in the working
// tree or, if index is set, there.
func differing(
	ctx context.Context,
	w *workspace.Workspace,
	source string,
	specs []git.Pathspec,
	index bool,
) ([]string, error) {
	comparisons := []git.Comparison{git.FilesAgainst(source)}
	if index {
		comparisons = append(comparisons, git.IndexAgainst(source))
	}
	var found []git.Change
	for _, c := range comparisons {
		files, err := w.Stat(ctx, c, specs...)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			found = append(found, git.Change{Path: f.Path, OldPath: f.OldPath})
		}
	}
	return git.Paths(found), nil
}

// saveBeforeCheckout saves what taking files from source could destroy, if there is anything.
func saveBeforeCheckout(
	ctx context.Context,
	w *workspace.Workspace,
	st *git.Status,
	source, tool string,
) (*git.Saved, error) {
	inTheWay, err := w.InTheWay(ctx, st, source)
	if err != nil || st.Clean() && len(inTheWay) == 0 {
		return nil, err
	}
	return w.Save(ctx, st, tool, inTheWay...)
}
