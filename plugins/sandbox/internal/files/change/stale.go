package change

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

// CodeStale means that an undo is no longer the one that a dry run showed.
const CodeStale = "stale"

// An UnsureError refuses to undo changes that may be a person's, since nobody has named them.
// They are named by [Undo.Paths], or by the plan that lists them.
type UnsureError struct {
	// Changes are as the runs' steps have them.
	Changes []history.Op
	Plan    string
}

func (UnsureError) Error() string {
	return "lds could not see who made these changes, and some may be a person's"
}

// checkPlan takes the outcome of planning. It names the plan if it was asked to, and refuses
// one that is not the one expected, or that nobody has seen and may take back a person's work.
func (u *undoer) checkPlan(err error) error {
	switch {
	case err != nil:
	case u.DryRun || u.IfPlan != "":
		u.done.Plan = u.digest()
	case len(u.done.Unsure) > 0:
		refusal := UnsureError{Plan: u.digest()}
		for _, op := range slices.Backward(u.done.Unsure) {
			refusal.Changes = append(refusal.Changes, op.Inverse())
		}
		return refusal
	}
	if u.IfPlan == "" || u.IfPlan == u.done.Plan || err != nil && sdk.AsError(err).Code != CodeConflict {
		return err
	}
	return sdk.Errorf(CodeStale,
		"nothing was reverted: this has been done already, or the files have changed since the dry run; look again")
}

// digest sums up the plan, and every earlier undoing of the same steps. With
// those, a plan that was carried out and then taken back does not fit a second time.
func (u *undoer) digest() string {
	sum := sha256.New()
	for _, op := range u.ops {
		fmt.Fprintf(sum, "%q %q", op.Path, op.To)
		for _, s := range []history.State{op.Before, op.After} {
			fmt.Fprintf(sum, " %d %o %d %x %q %d", s.Kind, s.Mode, s.Size, s.Sum, s.Target, s.Modified)
		}
	}
	fmt.Fprintln(sum, u.undoes)
	if len(u.undoes) > 0 {
		isPlanned := func(earlier history.Undoing) bool {
			return slices.ContainsFunc(u.undoes, func(now history.Undoing) bool { return now.ID == earlier.ID })
		}
		for step, err := range u.view.Steps(u.undoes[0].ID) {
			if err == nil && slices.ContainsFunc(step.Undoes, isPlanned) {
				fmt.Fprintln(sum, step.ID)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}
