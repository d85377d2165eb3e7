package board

import (
	"slices"
	"time"

	"github.com/lds/lds/internal/overview"
)

// Checkouts returns the repository's checkouts, as `lds worktrees` does.
func (l *Look) Checkouts() []overview.Checkout {
	if !l.board.Project.IsRepository() {
		return nil
	}
	repository, err := ask(l, afterEdits[overview.Repository](l.board), "worktrees")
	l.note("The branches and changes", err)
	return repository.Worktrees
}

// A Landing is work in the queue to land.
type Landing struct {
	Agent   string    `json:"agent"`
	Branch  string    `json:"branch"`
	Into    string    `json:"into_branch"`
	Since   time.Time `json:"since"`
	SHA     string    `json:"sha"`
	Commits []struct {
		ShortSHA string `json:"short_sha"`
		Summary  string `json:"summary"`
	} `json:"commits"`
	MoreCommits bool    `json:"more_commits"`
	State       string  `json:"state"`
	Checks      []Check `json:"checks"`
	// Concerns say why it needs the operator's yes, and Request is then the id to answer.
	Concerns []string `json:"concerns"`
	Request  string   `json:"request"`
}

// A Check is one of the project's checks, as it runs for a Landing.
type Check struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	RunID   string `json:"run_id"`
	Summary string `json:"summary"`
}

type queue struct {
	Landings []Landing `json:"landings"`
}

// Landings returns the queue to land, oldest first, as `lds landings` does.
func (l *Look) Landings() []Landing {
	b := l.board
	if !b.Project.IsRepository() {
		return nil
	}
	// A landing moves on with no call, so the queue is watched while one is moving.
	outdated := func(last queue, began time.Time) bool {
		moving := slices.ContainsFunc(last.Landings, func(landing Landing) bool { return landing.Request == "" })
		return began.Before(b.stirred) || moving && time.Since(began) > 2*Tick
	}
	found, err := ask(l, outdated, "landings")
	l.note("The queue to land", err)

	b.mu.Lock()
	defer b.mu.Unlock()
	if len(found.Landings) < b.queued {
		b.edited = time.Now() // the target may have moved
	}
	b.queued = len(found.Landings)
	return found.Landings
}

// A Diff is what one checkout has that the target branch lacks.
type Diff struct {
	Path   string `json:"path"`
	Main   bool   `json:"main"`
	Branch string `json:"branch"`
	Target string `json:"target"`
	Files  []File `json:"files"`
}

// A File is how one file has changed.
type File struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path"`
	Kind    string `json:"kind"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary"`
	// Patch is a unified diff. Truncated says that its end, or all of it, is left out.
	Patch     string `json:"patch"`
	Truncated bool   `json:"truncated"`
}

type diffs struct {
	Worktrees []Diff `json:"worktrees"`
}

// Work returns an agent's work, committed or not, as `lds diff` does.
func (l *Look) Work(agent string) ([]Diff, error) {
	found, err := ask(l, afterEdits[diffs](l.board), "diff", "--", agent)
	return found.Worktrees, err
}

// WorkToLand returns exactly what a Landing would bring.
func (l *Look) WorkToLand(landing Landing) ([]Diff, error) {
	found, err := ask(l, afterEdits[diffs](l.board), "diff", "--landing="+landing.SHA, "--", landing.Agent)
	return found.Worktrees, err
}
