package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var commitTool = sdk.Tool{
	Name:        "git_commit",
	Description: "Stage and commit all changes, or only paths. Also concludes a merge.",
	Effect:      sdk.Write,
	Lean:        true,
	Handler:     writing(commit),
}

type commitArgs struct {
	Message     string   `json:"message" min:"1"`
	Paths       []string `json:"paths,omitempty"`
	OtherStaged string   `json:"other_staged" default:"stop" enum:"stop,restage" desc:"If files outside paths are staged: fail, or keep them staged"`
	ForceDot    bool     `json:"force_dot,omitempty" desc:"Include new dotfiles"`
	where
}

type commitResult struct {
	SHA          string `json:"sha"`
	ShortSHA     string `json:"short_sha"`
	Message      string `json:"message"`
	FilesChanged int    `json:"files_changed"`
	dotfileGuard
	// NestedSkipped holds untracked repositories, whose files a commit cannot hold.
	NestedSkipped []string `json:"nested_repositories_skipped,omitempty"`
	// SubmodulesSkipped holds those whose pointers stayed, though their checkouts differ.
	SubmodulesSkipped []string `json:"submodules_skipped,omitempty"`
}

func commit(ctx context.Context, w *workspace.Workspace, args commitArgs) (*commitResult, error) {
	if strings.TrimSpace(args.Message) == "" || strings.ContainsRune(args.Message, 0) {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "message must have some text, and no NUL byte")
	}
	if open := w.InProgress(ctx); open.Operation != git.Merge && open.Operation != "" {
		return nil, open.Refusal()
	}
	plan, err := planCommit(ctx, w, args)
	if err != nil {
		return nil, err
	}
	if err := plan.carryOut(ctx, w, args.Message); err != nil {
		return nil, err
	}
	made, err := w.ReadCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	comparison, err := w.Introduced(ctx, made)
	if err != nil {
		return nil, err
	}
	files, err := w.Stat(ctx, comparison)
	return &commitResult{
		SHA: made.SHA, ShortSHA: made.ShortSHA, Message: made.Message, FilesChanged: len(files),
		dotfileGuard: plan.guard, NestedSkipped: plan.chosen.Nested, SubmodulesSkipped: plan.submodulesSkipped,
	}, err
}

// carryOut stages and commits. If no commit comes of it, the index is as before.
func (p *commitPlan) carryOut(ctx context.Context, w *workspace.Workspace, message string) error {
	before, err := w.CopyIndex()
	if err != nil {
		return err
	}
	defer before.Discard()
	if err = p.stageAndCommit(ctx, w, message); err == nil {
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	if head, _ := w.Head(ctx); head != p.chosen.Head {
		return fmt.Errorf("commit %s was made, but then: %w", git.Short(head), err)
	}
	if failed := before.PutBack(); failed != nil {
		sdk.Logger(ctx).Warn("the files of a failed commit stay staged", "error", failed)
	}
	return err
}

func (p *commitPlan) stageAndCommit(ctx context.Context, w *workspace.Workspace, message string) error {
	if err := w.Stage(ctx, p.chosen, p.newFiles); err != nil {
		return err
	}
	if w.Merging() || len(p.chosen.Conflicts()) > 0 {
		if marked, err := w.LeftoverMarkers(ctx); err != nil {
			return err
		} else if len(marked) > 0 {
			return aboutFiles(
				codeMarkers,
				"conflict markers are left in %s; edit them out and commit again, or call git_abort",
				marked,
			)
		}
	}
	if p.operation != "" {
		return w.WithoutStaged(ctx, p.others, func(repo *git.Repo) error { return repo.Commit(ctx, message, nil) })
	}
	staged, err := w.StagedPaths(ctx)
	if err != nil {
		return err
	}
	mine := git.Without(staged, p.others)
	if len(p.others) > 0 {
		// git takes the named paths from the working tree, where a skipped dotfile still is.
		mine = git.Without(mine, p.guard.Skipped)
	}
	switch {
	case len(mine) == 0 && len(p.guard.Skipped) > 0:
		return aboutFiles(
			codeNothingToCommit,
			"nothing to commit but new dotfiles (%s); force_dot commits those that are not ignored. If your changes are in a worktree, pass it as working_dir",
			p.guard.Skipped,
		)
	case len(mine) == 0:
		return sdk.Errorf(
			codeNothingToCommit,
			"nothing to commit in %s; if the changes are in a worktree, pass it as working_dir",
			w.Path,
		)
	case len(p.others) > 0:
		return w.Commit(ctx, message, mine)
	}
	return w.Commit(ctx, message, nil)
}
