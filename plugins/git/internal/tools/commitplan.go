package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

// A commitPlan says what a commit will hold. Making one changes nothing.
type commitPlan struct {
	// chosen is the status of the files that the agent selected.
	chosen *git.Status
	// newFiles are its untracked files that passed the guard.
	newFiles []string
	// others are staged files outside the selection, which must stay as they are.
	others []string
	guard  dotfileGuard
}

func planCommit(ctx context.Context, w *workspace.Workspace, args commitArgs) (*commitPlan, error) {
	p := &commitPlan{guard: dotfileGuard{off: args.ForceDot}}
	paths, err := w.Confine(args.Paths)
	if err != nil {
		return nil, err
	}
	all, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	if p.chosen = all; len(paths) > 0 {
		if p.chosen, err = p.choose(ctx, w, paths, all.Head); err != nil {
			return nil, err
		}
	}
	if unresolved := git.Without(all.Conflicts(), p.chosen.Conflicts()); len(unresolved) > 0 {
		return nil, aboutFiles(
			codeConflict,
			"there are conflicts outside paths, in %s; resolve them and commit with no paths",
			unresolved,
		)
	}
	// A merge commit holds all that is staged.
	if !w.Merging() {
		p.others = git.Without(git.Paths(all.Staged), git.Paths(p.chosen.Staged))
	}
	if len(p.others) > 0 && args.OtherStaged == "stop" {
		return nil, aboutFiles(
			codeOtherStaged,
			`commit aborted: other files are staged (%s); add them to paths, or pass other_staged "restage" to leave them staged`,
			p.others,
		)
	}
	p.guard.notice(git.Paths(p.chosen.Staged, p.chosen.Unstaged))
	p.newFiles = p.guard.admit(p.chosen.Untracked)
	return p, nil
}

// choose returns the status of the files that paths select. Folders and globs
// become files here, so that the guard sees each one.
func (p *commitPlan) choose(
	ctx context.Context,
	w *workspace.Workspace,
	paths []string,
	head string,
) (*git.Status, error) {
	ignored, err := w.Ignored(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, path := range ignored {
		if !p.guard.guards(path) {
			return nil, sdk.Errorf(
				sdk.CodeInvalidArgument,
				"%s is ignored by git; leave it out of paths, or take it out of .gitignore",
				path,
			)
		}
		p.guard.skipIgnored(path)
	}
	specs, err := w.ExactPathspecs(ctx, git.Without(paths, ignored)...)
	if err != nil || len(specs) == 0 {
		return &git.Status{Head: head}, err
	}
	if err := w.CheckKnown(ctx, specs, true); err != nil {
		return nil, err
	}
	return w.Status(ctx, specs...)
}
