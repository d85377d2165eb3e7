package tools

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// forceChoice is the argument of the tools that replace commits.
type forceChoice struct {
	Force bool `json:"force,omitempty" desc:"Whether to go on even if that rewrites commits that are pushed or on other branches"`
}

// refuseSharedRewrite returns an error if others may rely on the commits that are about to leave branch.
func refuseSharedRewrite(ctx context.Context, w *workspace.Workspace, branch string, leaving git.Span) error {
	const advice = "; add a new commit instead, or pass force"
	remote, local, err := w.OtherHolders(ctx, leaving, branch)
	switch {
	case err != nil:
		return err
	case len(remote) > 0:
		return sdk.Errorf(codeShared, "this would rewrite commits that are pushed to %s"+advice, firstFew(remote))
	case len(local) > 0:
		return sdk.Errorf(codeShared, "this would rewrite commits that are also on %s"+advice, firstFew(local))
	case branch == "":
		return nil
	}
	claim, err := w.Claims.Look(claims.Branch(branch))
	if err == nil && claim.Standing != claims.Mine {
		return sdk.Errorf(codeShared, "this would rewrite %s, which you do not own and others share"+advice, branch)
	}
	return err
}
