package reports

import "time"

// Landings is what `lds landings` prints: the queue to land, oldest first.
type Landings struct {
	Landings []Landing `json:"landings"`
}

// A Landing is work in the queue to land.
type Landing struct {
	Agent    string    `json:"agent"`
	Worktree string    `json:"worktree"`
	Branch   string    `json:"branch"`
	Into     string    `json:"into_branch"`
	Strategy string    `json:"strategy"`
	Since    time.Time `json:"since"`
	SHA      string    `json:"sha"`
	// Commits are those that the target lacks, newest first.
	Commits     []Commit `json:"commits"`
	MoreCommits bool     `json:"more_commits,omitempty"`
	State       string   `json:"state"`
	Checks      []Check  `json:"checks"`
	// Concerns say why it awaits a person's approval, and Request is the id to allow or deny.
	Concerns []string `json:"concerns,omitempty"`
	Request  string   `json:"request,omitempty"`
}

// A Commit is how a report or a git tool's result lists one.
type Commit struct {
	SHA      string `json:"sha"`
	ShortSHA string `json:"short_sha"`
	Summary  string `json:"summary"`
	// Author is "Name <email>", and Timestamp the author's time in epoch seconds.
	Author    string `json:"author"`
	Timestamp int64  `json:"timestamp"`
}

// A Check is one of the project's checks, as it runs for a Landing.
type Check struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	RunID   string `json:"run_id,omitempty"`
	Summary string `json:"summary,omitempty"`
}
