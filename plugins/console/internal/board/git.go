package board

import (
	"slices"
	"time"

	"github.com/lds/lds/internal/reports"
)

// Checkouts returns the repository's checkouts, as `lds worktrees` does.
func (l *Look) Checkouts() []reports.Checkout {
	if !l.board.Project.IsRepository() {
		return nil
	}
	repository, err := ask(l, afterEdits[reports.Worktrees](l.board), "worktrees")
	l.note("The branches and changes", err)
	return repository.Worktrees
}

// Landings returns the queue to land, oldest first, as `lds landings` does.
func (l *Look) Landings() []reports.Landing {
	b := l.board
	if !b.Project.IsRepository() {
		return nil
	}
	// A landing moves on with no call, so the queue is watched while one is moving.
	outdated := func(last reports.Landings, began time.Time) bool {
		moving := slices.ContainsFunc(last.Landings, func(l reports.Landing) bool { return l.Request == "" })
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

// Work returns an agent's work, committed or not, as `lds diff` does.
func (l *Look) Work(agent string) ([]reports.Diff, error) {
	found, err := ask(l, afterEdits[reports.Work](l.board), "diff", "--", agent)
	return found.Worktrees, err
}

// WorkToLand returns exactly what a landing would bring.
func (l *Look) WorkToLand(landing reports.Landing) ([]reports.Diff, error) {
	found, err := ask(l, afterEdits[reports.Work](l.board), "diff", "--landing="+landing.SHA, "--", landing.Agent)
	return found.Worktrees, err
}
