package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/lds/lds/plugins/git/internal/landing"
	"github.com/lds/lds/plugins/git/internal/queue"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// mergeByLanding makes a merge into the target as git_land would, if the target
// has checks or the work needs a person's yes. If handled is false, it is for git alone.
func mergeByLanding(
	ctx context.Context, from *workspace.Workspace, source string, args mergeArgs,
) (_ *mergeResult, handled bool, _ error) {
	target, err := gatedTarget(ctx, from, source, args.IntoBranch)
	if err != nil || target == nil {
		return nil, err != nil, err
	}
	work := queue.Entry{
		Worktree: target.Path, SHA: source, Branch: args.Branch, Into: args.IntoBranch, Strategy: queue.Merge,
	}
	if args.FFOnly {
		work.Strategy = queue.FastForward
	}
	if dir, _ := from.CheckedOut(ctx, args.Branch); dir != "" {
		work.Worktree = dir // its submodules may have commits that the work needs
	}
	running, _, err := backgroundLandings.startOrJoin(ctx, &landRequest{work: work, from: from})
	if err != nil {
		return nil, true, err
	}
	landed, err := running.report(ctx, false)
	if err != nil {
		return nil, !mayKeepConflict(from, args, err), err
	}
	if landed.State == stateQueued || landed.State == stateFinishing {
		const message = "the merge of %s waits for the project's checks, and goes on in the background; " +
			"repeat this call to wait for its result"
		return nil, true, sdk.Errorf(codeStillLanding, message, args.Branch)
	}
	return &mergeResult{
		Branch: args.Branch, IntoBranch: args.IntoBranch, SHA: landed.SHA, ShortSHA: landed.ShortSHA,
		WorkingDir: target.Path, Raw: strings.TrimSpace(landed.PlainText()), Saved: landed.overwritten,
	}, true, nil
}

// gatedTarget returns the checkout that is on the branch into, if the commit source can reach it only by landing.
func gatedTarget(ctx context.Context, from *workspace.Workspace, source, into string) (*workspace.Workspace, error) {
	if !from.IsTarget(into) {
		return nil, nil
	}
	dir, err := from.CheckedOut(ctx, into)
	if err != nil || dir == "" {
		return nil, cmp.Or(err, whyNotCheckedOut(ctx, from, into))
	}
	target := from.Other(dir)
	gated, err := target.Gated(ctx)
	if err == nil && !gated {
		gated, err = changesProtected(ctx, target, source)
	}
	if err != nil || !gated {
		return nil, err
	}
	return target, cmp.Or(from.RefuseForeign(claims.Branch(into)), target.InProgress(ctx).Refusal())
}

func changesProtected(ctx context.Context, target *workspace.Workspace, source string) (bool, error) {
	paths, err := target.ChangedSinceFork(ctx, source)
	if err != nil {
		return false, err
	}
	protected, err := landing.Protected(ctx, target.Session, target.Repo, paths)
	return len(protected) > 0, err
}

// mayKeepConflict reports whether a landing has failed on conflicts that the
// caller wants to resolve in the target's checkout, and may: it works there, and can commit there anyway.
func mayKeepConflict(from *workspace.Workspace, args mergeArgs, err error) bool {
	own, unknown := from.OwnWorktrees()
	return args.keep() && sdk.AsError(err).Code == landing.CodeConflict && unknown == nil && len(own) == 0
}
