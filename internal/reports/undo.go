// Package reports has what the plugins' commands print with --json, for the
// plugin that prints it and for the commands and the page that read it.
package reports

import "time"

// Steps is what `lds undo` lists, newest first.
type Steps struct {
	Steps []Step `json:"steps"`
	// Next is the --before of the next page, or empty.
	Next     string   `json:"next"`
	Warnings []string `json:"warnings"`
}

// A Step is one entry of the undo history.
type Step struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Agent is empty for a step of the operator's, and of releases that did not note it.
	Agent   string `json:"agent"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	RunID   string `json:"run_id"`
	// Worktree is empty for a step in the main checkout.
	Worktree string `json:"worktree"`
	// Unsure says that some changes may be a person's. They are reverted only if they are named.
	Unsure bool `json:"unsure"`
	// Undone is "no", "partly" or "yes", and UndoneBy the step that did it.
	Undone   string `json:"undone"`
	UndoneBy string `json:"undone_by"`
	// Undoes are the steps that this one took back.
	Undoes    []string `json:"undoes"`
	Paths     []Path   `json:"paths"`
	MorePaths int      `json:"more_paths"`
}

// PathCount returns how many paths the step changed.
func (s Step) PathCount() int { return len(s.Paths) + s.MorePaths }

// A ShownStep is what `lds undo show` prints: a step with all its paths, and their diffs.
type ShownStep struct {
	Step
	// Truncated says that the later paths have no diff.
	Truncated bool `json:"truncated"`
}

// A Path is what a step or a revert does to one file.
type Path struct {
	// Path starts from the root if it lies there, and is otherwise absolute.
	Path string `json:"path"`
	// Action is created, modified, deleted or moved. The last has a To.
	Action string `json:"action"`
	To     string `json:"to,omitempty"`
	// Diff is hunks, or a line that says why there are none.
	Diff string `json:"diff,omitempty"`
}

// A Revert is what `lds undo` has done, or would do.
type Revert struct {
	DryRun bool `json:"dry_run"`
	// Plan is what --if-plan takes, after a dry run.
	Plan string `json:"plan"`
	// ID is the step that takes the revert back. It is empty if nothing was changed.
	ID string `json:"id"`
	// Steps are the ids of those that are reverted, and Paths what that does to the files.
	Steps []string `json:"steps"`
	Paths []Path   `json:"paths"`
	// Overwritten had been changed again since, and Left stay as they are.
	Overwritten []string `json:"overwritten"`
	Left        []Left   `json:"left"`
	// Unsure may have been changed by a person, and were not given as paths. Only --if-plan reverts them.
	Unsure []string `json:"unsure"`
}

// Left is a path that a revert leaves alone.
type Left struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
