package tools

import (
	"cmp"
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

var switchTool = sdk.Tool{
	Name:        "git_switch",
	Description: "Check out a branch, keeping uncommitted changes. Others share the root: prefer a worktree.",
	Effect:      sdk.Write,
	Listed:      sdk.NotBesideAShell,
	Lean:        true,
	Handler:     writingShared(switchBranch),
}

type switchArgs struct {
	Branch string `json:"branch" desc:"The branch to check out or, with detach, any revision"`
	Create bool   `json:"create,omitempty" desc:"Whether to make the branch first, at HEAD"`
	Detach bool   `json:"detach,omitempty" desc:"Whether to check out the commit on no branch, which only a worktree may"`
	where
}

type switchResult struct {
	// Branch is empty after a detach.
	Branch   string  `json:"branch"`
	Detached bool    `json:"detached,omitempty"`
	Previous *string `json:"previous_branch"`
	Created  bool    `json:"created"`
	HeadSHA  *string `json:"head_sha"`
	// Saved keeps the commits of a detached HEAD that no ref has, and bytes of
	// overwritten files that git had no copy of.
	Saved *git.Saved `json:"saved,omitempty"`
}

func (r *switchResult) PlainText() string {
	switch {
	case r.Detached:
		return "HEAD is now at " + git.Short(*r.HeadSHA) + "\n" + savedLine(r.Saved)
	case r.Created:
		return "Switched to a new branch '" + r.Branch + "'\n" + savedLine(r.Saved)
	}
	return "Switched to branch '" + r.Branch + "'\n" + savedLine(r.Saved)
}

func switchBranch(ctx context.Context, w *workspace.Workspace, args switchArgs) (*switchResult, error) {
	if err := w.InProgress(ctx).Refusal(); err != nil {
		return nil, err
	}
	st, err := w.Status(ctx)
	if err != nil {
		return nil, err
	}
	// The main checkout's branch is the target of everyone's landings.
	if err := guardShared(ctx, w, args.where, touches{branch: !w.Linked() && args.Branch != st.Branch}); err != nil {
		return nil, err
	}
	result := &switchResult{Previous: nullable(st.Branch), Detached: args.Detach}
	if args.Detach {
		result.Saved, err = detach(ctx, w, st, args)
	} else {
		err = switchToBranch(ctx, w, st, args, result)
	}
	if err != nil {
		return nil, err
	}
	head, err := w.Head(ctx)
	result.HeadSHA = nullable(head)
	return result, err
}

func detach(ctx context.Context, w *workspace.Workspace, st *git.Status, args switchArgs) (*git.Saved, error) {
	if args.Create {
		return nil, sdk.Errorf(sdk.CodeInvalidArgument, "give create or detach, not both")
	}
	if !w.Linked() {
		const message = "others share the main checkout, so it cannot be detached; " +
			"add a worktree with git_worktree_add, and pass it as working_dir"
		return nil, sdk.Errorf(sdk.CodeNotOwned, message)
	}
	target, err := w.ResolveBranch(ctx, args.Branch)
	if err != nil {
		return nil, err
	}
	return checkOut(ctx, w, st, "", target)
}

func switchToBranch(
	ctx context.Context,
	w *workspace.Workspace,
	st *git.Status,
	args switchArgs,
	result *switchResult,
) error {
	tip, err := w.Tip(ctx, args.Branch)
	if err := cmp.Or(err, w.RefuseForeign(claims.Branch(args.Branch))); err != nil {
		return err
	}
	result.Branch, result.Created = args.Branch, tip == ""
	switch {
	case args.Create && tip != "":
		return sdk.Errorf(sdk.CodeAlreadyExists, "branch %s already exists; switch to it without create", args.Branch)
	case args.Create:
		return w.Create(ctx, func() error { return switchToNew(ctx, w, st, args.Branch) }, claims.Branch(args.Branch))
	case args.Branch == st.Branch:
		result.Created = false
		return nil
	case tip == "":
		if tip, err = remoteTip(ctx, w, args.Branch); err != nil {
			return err
		}
	}
	if err := refuseCheckedOut(ctx, w, args.Branch); err != nil {
		return err
	}
	result.Saved, err = checkOut(ctx, w, st, args.Branch, tip)
	if result.Created && wasUndone(err) {
		_ = w.DeleteBranch(ctx, args.Branch) // git may not have got as far as making it
	}
	return err
}

func switchToNew(ctx context.Context, w *workspace.Workspace, st *git.Status, branch string) error {
	change := workspace.Change{Tool: "git_switch", Before: st, Target: st.Head}
	err := w.Apply(ctx, change, func(repo *git.Repo) error { return repo.SwitchToNew(ctx, branch) })
	if wasUndone(err) {
		_ = w.DeleteBranch(ctx, branch) // it exists only if a hook failed
	}
	return err
}

// remoteTip returns the commit of the one remote's branch that has that name.
func remoteTip(ctx context.Context, w *workspace.Workspace, branch string) (string, error) {
	twin, err := w.RemoteTwin(ctx, branch)
	if err != nil {
		return "", err
	}
	if twin == "" {
		const message = "there is no branch %q; pass create to make it, detach for another revision, or see git_branch_list"
		return "", sdk.Errorf(sdk.CodeNotFound, message, branch)
	}
	return w.Resolve(ctx, twin)
}

// checkOut moves HEAD to branch, whose commit is target, or with no branch to target itself.
func checkOut(ctx context.Context, w *workspace.Workspace, st *git.Status, branch, target string) (*git.Saved, error) {
	change, err := planCheckOut(ctx, w, "git_switch", st, target)
	if err != nil {
		return nil, err
	}
	saved, err := w.SaveHidden(ctx, change)
	if err != nil {
		return nil, err
	}
	stranded, err := w.Stranded(ctx, st)
	if stranded && saved == nil && err == nil {
		saved, err = w.Save(ctx, &git.Status{Head: st.Head}, change.Tool)
	}
	if err != nil {
		return nil, err
	}
	return saved, w.Apply(ctx, change, func(repo *git.Repo) error { return repo.Switch(ctx, branch, target) })
}

// planCheckOut describes a checkout of the commit target that keeps the uncommitted changes.
func planCheckOut(
	ctx context.Context,
	w *workspace.Workspace,
	tool string,
	st *git.Status,
	target string,
) (workspace.Change, error) {
	head, err := w.HeadOrEmpty(ctx)
	if err != nil {
		return workspace.Change{}, err
	}
	paths, err := w.ChangedPaths(ctx, git.Between(head, target))
	// git refuses to overwrite a change, but it does write where a file was deleted.
	edited := git.Without(st.Changed(), git.Gone(st.Unstaged))
	return workspace.Change{Tool: tool, Before: st, Paths: git.Without(paths, edited), Target: target}, err
}
