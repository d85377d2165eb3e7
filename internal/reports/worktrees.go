package reports

import "time"

// Worktrees is what `lds worktrees` prints.
type Worktrees struct {
	Worktrees []Checkout `json:"worktrees"`
	// Queue has the work that waits to land, oldest first.
	Queue []Queued `json:"queue"`
}

// A Place says which checkout a report is about.
type Place struct {
	Path string `json:"path"`
	Main bool   `json:"main"`
	// Branch is nil if HEAD is detached, and Target is the branch that its work lands on.
	Branch *string `json:"branch"`
	Target string  `json:"target"`
}

// A Checkout is the main checkout, or a worktree.
type Checkout struct {
	Place
	// Owner is nil for the main checkout, and for a worktree that no agent has claimed.
	Owner   *string `json:"owner"`
	Running bool    `json:"running"`
	// Committed are the files changed by commits that the main checkout's branch lacks.
	Committed   []string  `json:"committed"`
	Uncommitted []string  `json:"uncommitted"`
	Overlaps    []Overlap `json:"overlaps"`
	// Added and Removed count the lines of all its changes, committed or not.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Problems say what could not be read.
	Problems []string `json:"problems,omitempty"`
}

// IsOwnedBy reports whether the agent with that name has claimed the checkout.
func (c Checkout) IsOwnedBy(agent string) bool { return c.Owner != nil && *c.Owner == agent }

// An Overlap names the files that another checkout has changed too.
type Overlap struct {
	Path   string   `json:"path"`
	Branch *string  `json:"branch"`
	Files  []string `json:"files"`
	// Conflicts are those among Files that git could not merge.
	Conflicts []string `json:"conflicts"`
}

// Queued is work that waits to land.
type Queued struct {
	Owner    string    `json:"owner"`
	Worktree string    `json:"worktree"`
	Branch   string    `json:"branch"`
	Into     string    `json:"into_branch"`
	Since    time.Time `json:"since"`
}
