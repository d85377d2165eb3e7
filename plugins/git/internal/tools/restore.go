package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var restoreTool = sdk.Tool{
	Name:        "git_restore",
	Description: "Discard uncommitted changes to tracked paths, after saving them.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Lean:        true,
	Handler:     writing(restore),
}

type restoreArgs struct {
	Paths  []string `json:"paths" min:"1" desc:"The files, folders or globs to restore"`
	Source string   `json:"source,omitempty" desc:"The revision to take the files from; default HEAD"`
	where
}

type restoreResult struct {
	Restored []string   `json:"restored"`
	Saved    *git.Saved `json:"saved"`
	// These differ from the source, and git leaves them as they are.
	SubmodulesSkipped []string `json:"submodules_skipped,omitempty"`
	SkipWorktree      []string `json:"skip_worktree,omitempty"`
}

func (r *restoreResult) PlainText() string {
	return cmp.Or(listLine("restored", r.Restored), "nothing to restore\n") + savedLine(r.Saved) +
		listLine("not restored, as submodules", r.SubmodulesSkipped) +
		listLine("not restored, as marked skip-worktree", r.SkipWorktree)
}

// A restorePlan says which files a restore will write. Making one changes nothing.
type restorePlan struct {
	source string
	// fromHead restores the index too. Files from another commit stay unstaged, so that new ones meet the dotfile guard.
	fromHead bool
	// paths come through git and its filters, and exact files through neither.
	paths []string
	exact []git.ExactFile
}

func restore(ctx context.Context, w *workspace.Workspace, args restoreArgs) (*restoreResult, error) {
	if err := guardShared(ctx, w, args.where, touches{files: true}); err != nil {
		return nil, err
	}
	paths, err := w.Confine(ctx, args.Paths)
	if err != nil {
		return nil, err
	}
	specs, err := w.ExactPathspecs(ctx, paths...)
	if err != nil {
		return nil, err
	}
	st, err := w.Status(ctx, specs...)
	if err != nil {
		return nil, err
	}
	result := &restoreResult{}
	plan, err := planRestore(ctx, w, args.Source, specs, result)
	if err != nil {
		return nil, err
	}
	result.Restored = plan.paths
	for _, file := range plan.exact {
		result.Restored = append(slices.Clip(result.Restored), file.Path)
	}
	slices.Sort(result.Restored)
	if len(result.Restored) == 0 {
		return result, result.whyNothing(ctx, w)
	}
	change := workspace.Change{
		Tool:   "git_restore",
		Before: st,
		Paths:  git.Union(result.Restored, w.FilesAt(result.Restored)),
	}
	if result.Saved, err = w.SaveDiscarded(ctx, change); err != nil {
		return nil, err
	}
	return result, w.Apply(ctx, change, func(*git.Repo) error { return plan.carryOut(ctx, w) })
}

// whyNothing returns an error if all that was asked for is beyond a restore.
func (r *restoreResult) whyNothing(ctx context.Context, w *workspace.Workspace) error {
	for _, path := range r.SubmodulesSkipped {
		if inner := w.SubmoduleAt(ctx, path); inner != nil {
			return inner.Refusal()
		}
	}
	if len(r.SkipWorktree) > 0 {
		const message = "nothing was restored: a person has marked %s skip-worktree, so git keeps the local content"
		return aboutFiles(git.CodeFailed, message, r.SkipWorktree)
	}
	return nil
}

// planRestore notes in result what it has to leave out.
func planRestore(
	ctx context.Context, w *workspace.Workspace, source string, specs []git.Pathspec, result *restoreResult,
) (*restorePlan, error) {
	plan := &restorePlan{fromHead: source == "" || source == "HEAD"}
	if err := plan.readSource(ctx, w, source, specs); err != nil {
		return nil, err
	}
	if err := w.CheckKnownAt(ctx, plan.source, specs, false); err != nil {
		return nil, err
	}
	inFiles, err := differing(ctx, w, git.FilesAgainst(plan.source), specs)
	if err != nil {
		return nil, err
	}
	var inIndex []string
	if plan.fromHead {
		if inIndex, err = differing(ctx, w, git.IndexAgainst(plan.source), specs); err != nil {
			return nil, err
		}
	}
	unchecked, err := w.Unchecked(ctx, specs...)
	if err != nil {
		return nil, err
	}
	hidden, err := w.Hidden(ctx, git.Without(unchecked.Paths, inFiles))
	if err != nil {
		return nil, err
	}
	// A submodule's pointer can be restored in the index, but its checkout stays.
	result.SubmodulesSkipped = slices.DeleteFunc(slices.Clone(inFiles), func(path string) bool {
		return w.SubmoduleAt(ctx, path) == nil
	})
	paths := git.Union(git.Without(inFiles, result.SubmodulesSkipped), inIndex, hidden)
	result.SkipWorktree = git.Among(paths, unchecked.SkipWorktree)

	notThroughGit := slices.Clone(result.SkipWorktree)
	for _, file := range plan.exact {
		notThroughGit = append(notThroughGit, file.Path)
		result.SkipWorktree = git.Without(result.SkipWorktree, []string{file.Path})
	}
	plan.paths, plan.exact = git.Without(paths, notThroughGit), slices.DeleteFunc(plan.exact, w.Matches)
	return plan, nil
}

func (p *restorePlan) readSource(
	ctx context.Context,
	w *workspace.Workspace,
	source string,
	specs []git.Pathspec,
) (err error) {
	if p.fromHead {
		p.source, err = w.HeadOrEmpty(ctx)
		return err
	}
	commit, err := w.ReadCommit(ctx, source)
	if err != nil {
		return err
	}
	p.source = commit.SHA
	p.exact, err = w.ExactFiles(ctx, commit, specs)
	return err
}

func (p *restorePlan) carryOut(ctx context.Context, w *workspace.Workspace) error {
	if len(p.paths) > 0 {
		if err := w.Restore(ctx, p.source, git.Literal(p.paths...), p.fromHead); err != nil {
			return err
		}
	}
	for _, file := range p.exact {
		if err := w.WriteExact(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// differing lists the selected files whose content or mode differs.
func differing(ctx context.Context, w *workspace.Workspace, c git.Comparison, specs []git.Pathspec) ([]string, error) {
	stats, err := w.Stat(ctx, c, specs...)
	found := make([]git.Change, len(stats))
	for i, file := range stats {
		found[i] = git.Change{Path: file.Path, OldPath: file.OldPath}
	}
	return git.Paths(found), err
}
