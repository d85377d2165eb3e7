package workspace

import (
	"context"

	"github.com/lds/lds/plugins/git/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
)

// CodeInUse is the code for a worktree or branch that cannot go, or move, while it is used.
const CodeInUse = "in_use"

// RefuseForeign returns a not_owned error if another live owner has item.
func (w *Workspace) RefuseForeign(item claims.Item) error {
	claim, err := w.Claims.Look(item)
	if err != nil {
		return err
	}
	return claim.Refusal()
}

// CheckRemovable returns an error unless item is the caller's, and no live host was launched in it.
func (w *Workspace) CheckRemovable(item claims.Item) error {
	switch claim, err := w.Claims.Look(item); {
	case err != nil:
		return err
	case claim.Standing == claims.Foreign:
		return claim.Refusal()
	case claim.Standing == claims.Free:
		const message = "%s not owned by this session: %s has no running owner. " +
			"If it is yours to remove, adopt it with git_adopt, by name"
		return sdk.Errorf(sdk.CodeNotOwned, message, item.Kind, item.Name).WithDetails(item)
	case claim.Occupied:
		const message = "an agent that is still running was launched in %s %s; remove it after that agent has stopped"
		return sdk.Errorf(CodeInUse, message, item.Kind, item.Name).WithDetails(item)
	}
	return nil
}

// Owners says whose each claimed item is. Any other is Free.
func (w *Workspace) Owners() (map[claims.Item]claims.Ownership, error) {
	all, err := w.Claims.All()
	owners := make(map[claims.Item]claims.Ownership, len(all))
	for _, claim := range all {
		owners[claim.Item] = claim.Standing
	}
	return owners, err
}

// Create claims items, and only then runs create, so that they never exist
// unclaimed. If create fails, the new claims on what does not exist are dropped.
// The caller holds the repository's lock.
func (w *Workspace) Create(ctx context.Context, create func() error, items ...claims.Item) error {
	var taken []claims.Item
	for _, item := range items {
		claim, err := w.Claims.Look(item)
		if err != nil {
			return err
		}
		if claim.Standing != claims.Mine {
			taken = append(taken, item)
		}
	}
	if err := w.Claims.Take(ctx, items...); err != nil {
		return err
	}
	err := create()
	if err == nil {
		return nil
	}
	ctx, cancel := git.Cleanup(ctx)
	defer cancel()
	for _, item := range taken {
		if !w.exists(ctx, item) {
			_ = w.Claims.Drop(ctx, item) // the failure of create is the one to report
		}
	}
	return err
}

func (w *Workspace) exists(ctx context.Context, item claims.Item) bool {
	if item == claims.Branch(item.Name) {
		sha, _ := w.Tip(ctx, item.Name)
		return sha != ""
	}
	_, found := w.linked(item.Name)
	return found
}
