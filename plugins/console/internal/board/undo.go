package board

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/lds/lds/internal/overview"
)

// A Step is one entry of the undo history.
type Step struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Agent   string    `json:"agent"`
	Tool    string    `json:"tool"`
	Summary string    `json:"summary"`
	RunID   string    `json:"run_id"`
	// Worktree is empty for the main checkout.
	Worktree string `json:"worktree"`
	// Unsure says that it may hold a person's changes.
	Unsure bool `json:"unsure"`
	// Undone is "no", "partly" or "yes".
	Undone    string `json:"undone"`
	UndoneBy  string `json:"undone_by"`
	Paths     []Path `json:"paths"`
	MorePaths int    `json:"more_paths"`
	// Truncated says that the last paths lack their Diff.
	Truncated bool `json:"truncated"`
}

// PathCount returns how many files the step changed.
func (s Step) PathCount() int { return len(s.Paths) + s.MorePaths }

// A Path is what a Step did to one file, or what an undo would.
type Path struct {
	Path string `json:"path"`
	// Action is "created", "modified", "deleted" or "moved".
	Action string `json:"action"`
	To     string `json:"to"`
	// Diff is hunks, or a line that says why there are none.
	Diff string `json:"diff"`
	// Reason says why an undo leaves the file alone.
	Reason string `json:"reason"`
}

type steps struct {
	Steps    []Step   `json:"steps"`
	Warnings []string `json:"warnings"`
}

// Steps returns at most count of an agent's steps, newest first, as `lds undo` does.
// If before is the id of one, they are older than that.
func (l *Look) Steps(agent, before string, count int) []Step {
	args := []string{"--agent=" + agent, "-n", strconv.Itoa(count)}
	if before != "" {
		args = append(args, "--before="+before)
	}
	found, err := ask(l, afterEdits[steps](l.board), "undo", args...)
	l.note("The changes to files", err)
	l.Faults = append(l.Faults, found.Warnings...)
	return found.Steps
}

// Step returns a step with its diffs.
func (l *Look) Step(id string) (Step, error) {
	return ask(l, afterEdits[Step](l.board), "undo", "show", "--", id)
}

// An Undo is something to take back.
type Undo struct {
	Step string
	// SinceOf, if set, is the step's agent, whose later steps are taken back too.
	SinceOf string
	// Force replaces what others have changed since.
	Force bool
}

// An Effect is what an Undo does, or would do.
type Effect struct {
	// Plan stands for exactly this effect on exactly the files as they are.
	Plan string `json:"plan"`
	// ID is the step that the undo made.
	ID          string   `json:"id"`
	Steps       []string `json:"steps"`
	Paths       []Path   `json:"paths"`
	Overwritten []string `json:"overwritten"`
	Left        []Path   `json:"left"`
}

func (u Undo) args(flags ...string) []string {
	if u.Force {
		flags = append(flags, "--force")
	}
	if u.SinceOf != "" {
		return slices.Concat(flags, []string{"--since=" + u.Step, "--agent=" + u.SinceOf})
	}
	return slices.Concat(flags, []string{"--", u.Step})
}

// Preview returns what an undo would do.
func (l *Look) Preview(u Undo) (Effect, error) {
	return ask(l, afterEdits[Effect](l.board), "undo", u.args("--dry-run")...)
}

// Undo takes something back, if it would still do what the plan from [Look.Preview] stands for.
func (b *Board) Undo(ctx context.Context, u Undo, plan string) (Effect, error) {
	return overview.Ask[Effect](ctx, b.Project, "undo", u.args("--if-plan="+plan)...)
}
