package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
)

var resetTool = sdk.Tool{
	Name:        "git_reset",
	Description: "Move the current branch to target. What this discards is saved first.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Handler:     writing(reset),
}

type resetArgs struct {
	Mode   string `json:"mode" enum:"soft,mixed,hard" desc:"What moves with the branch: nothing (soft), the index (mixed), or the files too (hard)"`
	Target string `json:"target" desc:"The revision to move the current branch to"`
	Force  bool   `json:"force,omitempty" desc:"Whether to go on even if that rewinds pushed or shared commits, or discards an applied stash"`
	where
}

type resetResult struct {
	Mode         string     `json:"mode"`
	Target       string     `json:"target"`
	PreviousHead *string    `json:"previous_head"`
	CurrentHead  string     `json:"current_head"`
	Saved        *git.Saved `json:"saved"`
	// PreviousHeadRef keeps the commits that left the branch, if Saved does not.
	PreviousHeadRef string `json:"previous_head_ref,omitempty"`
	// SubmodulesSkipped have checkouts that differ, which a hard reset leaves as they are.
	SubmodulesSkipped []string `json:"submodules_skipped,omitempty"`
}

func (r *resetResult) PlainText() string {
	text := "HEAD is now at " + git.Short(r.CurrentHead)
	if r.PreviousHead != nil && *r.PreviousHead != r.CurrentHead {
		text += fmt.Sprintf(" (was %s)", git.Short(*r.PreviousHead))
	}
	if r.PreviousHeadRef != "" {
		text += "\nsaved: " + r.PreviousHeadRef
	}
	return text + "\n" + savedLine(r.Saved) + listLine("not reset, as submodules", r.SubmodulesSkipped)
}

func reset(ctx context.Context, w *workspace.Workspace, args resetArgs) (*resetResult, error) {
	// A reset ends a merge, but would leave any other operation stranded.
	if open := w.InProgress(ctx); open.Operation != git.Merge && open.Operation != "" {
		return nil, open.Refusal()
	}
	target, err := w.Resolve(ctx, args.Target)
	if err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	moves := target != st.Head
	touched := touches{files: true, history: moves && args.Force, branch: moves}
	if err := guardShared(ctx, w, args.where, touched); err != nil {
		return nil, err
	}
	dropsCommits, err := checkReset(ctx, w, st, target, args)
	if err != nil {
		return nil, err
	}
	result := &resetResult{Mode: args.Mode, Target: args.Target, PreviousHead: nullable(st.Head), CurrentHead: target}
	change := workspace.Change{Tool: "git_reset", Before: st}
	onlyInIndex := git.Among(git.Paths(st.Staged), git.Paths(st.Unstaged))
	switch {
	case args.Mode == "hard":
		result.SubmodulesSkipped = st.SubmodulePaths()
		if change.Paths, err = overwrittenByReset(ctx, w, st, target); err == nil {
			result.Saved, err = w.SaveDiscarded(ctx, change)
		}
	case args.Mode == "mixed" && len(onlyInIndex) > 0:
		result.Saved, err = w.Save(ctx, st.Only(onlyInIndex), "git_reset")
	}
	if err != nil {
		return nil, err
	}
	if dropsCommits && result.Saved == nil {
		tip, err := w.SaveCommit(ctx, st.Head)
		if err != nil {
			return nil, err
		}
		result.PreviousHeadRef = tip.Ref
	}
	return result, w.Apply(ctx, change, func(*git.Repo) error { return w.Reset(ctx, args.Mode, target) })
}

// checkReset refuses what needs force, and reports whether commits will leave the branch.
func checkReset(
	ctx context.Context,
	w *workspace.Workspace,
	st *git.Status,
	target string,
	args resetArgs,
) (bool, error) {
	if args.Mode == "hard" && st.Dirty() && !args.Force {
		stashes, err := w.Stashes(ctx)
		if err != nil || len(stashes) > 0 {
			const message = "reset --hard refused: tracked files have changes and a stash exists, so they may be an " +
				"applied stash; pass force to save and discard them"
			return false, cmp.Or(err, error(sdk.Errorf(codeUncommitted, message)))
		}
	}
	if st.Head == "" {
		return false, nil
	}
	base, err := w.MergeBase(ctx, st.Head, target)
	if err != nil || base == st.Head {
		return false, err
	}
	if !args.Force {
		return true, refuseSharedRewrite(ctx, w, st.Branch, git.Span{Tip: st.Head, Bases: []string{target}})
	}
	return true, nil
}

// overwrittenByReset lists the files that a hard reset may write or delete, ignored ones too.
func overwrittenByReset(ctx context.Context, w *workspace.Workspace, st *git.Status, target string) ([]string, error) {
	incoming, err := w.ChangedPaths(ctx, git.IndexAgainst(target))
	if err != nil {
		return nil, err
	}
	unchecked, err := w.Unchecked(ctx)
	paths := git.Without(git.Union(incoming, st.Changed(), unchecked.Paths), st.SubmodulePaths())
	return git.Union(paths, w.FilesAt(paths)), err
}
