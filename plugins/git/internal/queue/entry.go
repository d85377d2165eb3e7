package queue

import (
	"encoding/json"
	"time"

	"github.com/lds/lds/plugins/git/internal/git"
)

// An Entry is all that another process needs to land an agent's work.
type Entry struct {
	Version int    `json:"version"`
	Owner   string `json:"owner"`
	// Worktree is the checkout that has the work, at the commit SHA.
	Worktree string `json:"worktree"`
	SHA      string `json:"sha"`
	// Branch is the work's branch, or its commit if it has none.
	Branch   string    `json:"branch"`
	Into     string    `json:"into_branch"`
	Strategy Strategy  `json:"strategy"`
	Since    time.Time `json:"since"`
	// Identity holds the agent's variables that say who makes a commit.
	Identity []string `json:"identity,omitempty"`
	// Terms is equal for landings whose checks run with the same rights. Only those share a batch.
	Terms string `json:"terms"`
	// Review says that the work needs a person's yes, whatever it changes.
	Review bool `json:"review,omitempty"`
	// Approved are the Concerns of an earlier Outcome to which a person has said yes.
	Approved []string `json:"approved,omitempty"`
}

// A Strategy is a way to join work with the target.
type Strategy string

// The strategies.
const (
	Merge       Strategy = "merge"
	Squash      Strategy = "squash"
	Rebase      Strategy = "rebase"
	FastForward Strategy = "fast_forward"
)

// A State is how far a landing has come.
type State string

// The states. A landing that has an Outcome is Landed, TurnedBack or AwaitingApproval.
const (
	Waiting          State = "waiting"
	Checking         State = "checking"
	AwaitingApproval State = "awaiting_approval"
	Landed           State = "landed"
	TurnedBack       State = "turned_back"
)

// A Status is what the leading landing tells another, and those who look at the queue.
type Status struct {
	State State `json:"state"`
	// Checks are those of the last commit that was checked for this landing.
	Checks  []Check  `json:"checks,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
}

// A Check is one of the project's checks, as it runs on one commit.
type Check struct {
	Name    string     `json:"name"`
	State   CheckState `json:"state"`
	RunID   string     `json:"run_id,omitempty"`
	Summary string     `json:"summary,omitempty"`
}

// A CheckState is how far a Check has come.
type CheckState string

// The states of a Check.
const (
	Pending CheckState = "pending"
	Running CheckState = "running"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
)

// An Outcome is what came of a landing's turn. With neither Failure nor Concerns, the work has landed.
type Outcome struct {
	// Before and After are the target's commits. They are the same if it had the work already.
	Before string   `json:"before,omitempty"`
	After  string   `json:"after,omitempty"`
	Checks []Check  `json:"checks,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Saved holds bytes of the target's checkout that were overwritten, and that git had no copy of.
	Saved *git.Saved `json:"saved,omitempty"`

	// Concerns are sentences that say why a person must approve the work.
	Concerns []string `json:"concerns,omitempty"`
	// Request is the id of the request that asks for that.
	Request string   `json:"request,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// A Failure is an error on its way to another process.
type Failure struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Details json.RawMessage `json:"details,omitempty"`
	// Text is the details as plain text, if they have that form.
	Text string `json:"text,omitempty"`
}
