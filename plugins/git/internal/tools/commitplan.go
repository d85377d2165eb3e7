package tools

import (
	"context"
	"slices"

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
	// leftAlone are the files outside it that have unstaged changes.
	leftAlone []string
	guard     dotfileGuard
	amend     bool
	// submodulesSkipped are those whose checkouts are behind their pointers, or have uncommitted files.
	submodulesSkipped []string
	// operation is the caller's own merge, rebase, cherry-pick or revert, if one is open.
	operation git.Operation
}

func planCommit(ctx context.Context, w *workspace.Workspace, args commitArgs) (*commitPlan, error) {
	p := &commitPlan{guard: dotfileGuard{off: args.ForceDot}, amend: args.Amend}
	paths, err := w.Confine(ctx, args.Paths)
	if err != nil {
		return nil, err
	}
	all, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	open := w.InProgress(ctx)
	p.chosen, p.operation = all, open.Operation
	if len(paths) > 0 {
		if p.chosen, err = p.choose(ctx, w, paths, all.Head); err != nil {
			return nil, err
		}
	}
	if open.Operation != "" && !w.Linked() && len(args.Paths) == 0 {
		// Others share this checkout, and the rest of its changes may be theirs.
		p.chosen = all.Only(git.Union(open.Start.Paths(), all.Conflicts()))
	} else if args.resolutionOnly {
		p.chosen = all.Only(git.Without(git.Union(all.Changed(), all.Untracked), git.AsStrings(open.Start.Unrelated)))
	}
	if err := p.skipSubmodules(ctx, w, paths); err != nil {
		return nil, err
	}
	if unresolved := git.Without(all.Conflicts(), p.chosen.Conflicts()); len(unresolved) > 0 {
		const message = "there are conflicts outside paths, in %s; resolve them and commit with no paths"
		return nil, aboutFiles(codeConflict, message, unresolved)
	}
	p.others = git.Without(git.Paths(all.Staged), git.Union(git.Paths(p.chosen.Staged), open.Start.Paths()))
	if len(p.others) > 0 && args.OtherStaged == "stop" && open.Operation == "" {
		return nil, refuseOtherStaged(p.others)
	}
	p.leftAlone = git.Without(git.Paths(all.Unstaged), git.Union(git.Paths(p.chosen.Unstaged), all.SubmodulePaths()))
	p.guard.notice(git.Paths(p.chosen.Staged, p.chosen.Unstaged))
	p.newFiles = p.guard.admit(p.chosen.Untracked)
	return p, nil
}

func refuseOtherStaged(others []string) error {
	const message = `commit aborted: other files are staged (%s); add them to paths, ` +
		`or pass other_staged "restage" to leave them staged`
	return aboutFiles(codeOtherStaged, message, others)
}

// skipSubmodules leaves out of the commit each submodule that has no new commit
// to record. One that was named is taken at whatever commit it has.
func (p *commitPlan) skipSubmodules(ctx context.Context, w *workspace.Workspace, named []string) error {
	for _, submodule := range p.chosen.Submodules {
		skip := !submodule.Moved
		if !skip && !slices.Contains(named, submodule.Path) {
			var err error
			if skip, err = w.LeftBehind(ctx, submodule.Path); err != nil {
				return err
			}
		}
		if skip {
			p.submodulesSkipped = append(p.submodulesSkipped, submodule.Path)
		}
	}
	p.chosen.Unstaged = slices.DeleteFunc(p.chosen.Unstaged, func(c git.Change) bool {
		return slices.Contains(p.submodulesSkipped, c.Path)
	})
	return nil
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
			const message = "%s is ignored by git; leave it out of paths, or take it out of .gitignore"
			return nil, sdk.Errorf(sdk.CodeInvalidArgument, message, path)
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
