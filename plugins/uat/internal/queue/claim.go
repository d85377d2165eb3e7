package queue

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/lds/lds/sdk"
)

const (
	claimVersion = 1
	// maxEarlier bounds the earlier owners that a test remembers.
	maxEarlier = 20
	// maxHold is how long an owner that merely runs keeps a claim: a client
	// can stay open for days after its agent has given up.
	maxHold = 8 * time.Hour
)

// A claimRecord says who claimed a test. The bridge carries it along unchanged, so
// it describes the present claim only if ClaimedAt is the test's own.
type claimRecord struct {
	Version   int    `json:"version"`
	Owner     string `json:"owner,omitempty"`
	ClaimedAt Stamp  `json:"claimed_at,omitempty"`
	// Earlier lists the owners of claims that have ended.
	Earlier []string `json:"earlier_owners,omitempty"`
	// Crashes counts the runs in a row that the browser did not survive.
	Crashes int `json:"crashes,omitempty"`
}

func (t claimRecord) passTo(owner string, at Stamp) claimRecord {
	if t.Owner != "" && !slices.Contains(t.Earlier, t.Owner) {
		t.Earlier = append(slices.Clone(t.Earlier[max(0, len(t.Earlier)+1-maxEarlier):]), t.Owner)
	}
	t.Version, t.Owner, t.ClaimedAt = claimVersion, owner, at
	return t
}

// owner returns who holds the test, or "" if that is not known.
func (t *Test) owner() string {
	if t.State != InProgress || t.Claim.ClaimedAt != t.ClaimedAt {
		return ""
	}
	return t.Claim.Owner
}

// mayFinish lets the owner finish a test. If the owner has gone, as when a
// client restarts, anyone may who has not lost a claim on it.
func (q *Queue) mayFinish(t *Test, caller string) error {
	switch owner := t.owner(); {
	case t.State == Pending:
		return fault(CodeNotClaimed, t.ID, "is pending; claim it with uat_claim_test first")
	case t.State != InProgress:
		return t.finished()
	case owner == caller:
	case caller == t.Claim.Owner, slices.Contains(t.Claim.Earlier, caller):
		return lost(t.ID)
	case owner != "" && q.Alive(owner):
		return fault(CodeAlreadyClaimed, t.ID,
			"is claimed by another runner, which is alive; leave it, or take it back with uat_reset_test")
	}
	return nil
}

func lost(id string) error {
	return fault(CodeClaimLost, id, "was reset since you claimed it, and is no longer yours; drop your result")
}

// Heartbeat shows that owner is still running a test. It fails with
// [CodeClaimLost] if the claim has ended.
//
// The beat is the file's time of change: writing the file could bring back one
// that the bridge has just moved.
func (q *Queue) Heartbeat(id, owner string) error {
	t, err := q.Get(id)
	if err != nil && sdk.AsError(err).Code != sdk.CodeNotFound {
		return err
	}
	if err != nil || t.owner() != owner {
		return lost(id)
	}
	return touch(t.file)
}

func touch(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// GiveBack returns owner's test to the queue, and counts a crash if there was one.
func (q *Queue) GiveBack(ctx context.Context, id, owner string, crashed bool) error {
	_, err := q.change(ctx, id, func(t *Test) (*Test, error) {
		if t.owner() != owner {
			return nil, lost(id)
		}
		if crashed {
			t.Claim.Crashes++
		}
		return t, q.requeue(t, t.Claim.Crashes)
	})
	return err
}

// Silence returns how long a claimed test's runner has shown no sign of life.
func (q *Queue) Silence(t *Test) time.Duration {
	claimed := t.ClaimedAt.Time()
	switch owner := t.owner(); {
	case owner == "" && !claimed.IsZero():
		return time.Since(claimed)
	case owner != "" && time.Since(claimed) < maxHold && q.Alive(owner):
		return 0
	}
	return time.Since(t.modified)
}

// Reap returns a test to the queue if its runner has been silent for longer than limit.
func (q *Queue) Reap(ctx context.Context, id string, limit time.Duration) (reaped bool, err error) {
	_, err = q.change(ctx, id, func(t *Test) (*Test, error) {
		reaped = t.State == InProgress && q.Silence(t) > limit
		if !reaped {
			return t, nil
		}
		return t, q.requeue(t, t.Claim.Crashes)
	})
	return reaped && err == nil, err
}
