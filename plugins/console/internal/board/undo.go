package board

import (
	"context"
	"slices"
	"strconv"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/reports"
)

// Steps returns at most count of an agent's steps, newest first, as `lds undo` does.
// If before is the id of one, they are older than that.
func (l *Look) Steps(agent, before string, count int) []reports.Step {
	args := []string{"--agent=" + agent, "-n", strconv.Itoa(count)}
	if before != "" {
		args = append(args, "--before="+before)
	}
	found, err := ask(l, afterEdits[reports.Steps](l.board), "undo", args...)
	l.note("The changes to files", err)
	l.Faults = append(l.Faults, found.Warnings...)
	return found.Steps
}

// Step returns a step with its diffs.
func (l *Look) Step(id string) (reports.ShownStep, error) {
	return ask(l, afterEdits[reports.ShownStep](l.board), "undo", "show", "--", id)
}

// An Undo is something to take back.
type Undo struct {
	Step string
	// SinceOf, if set, is the step's agent, whose later steps are taken back too.
	SinceOf string
	// Force replaces what others have changed since.
	Force bool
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
func (l *Look) Preview(u Undo) (reports.Revert, error) {
	return ask(l, afterEdits[reports.Revert](l.board), "undo", u.args("--dry-run")...)
}

// Undo takes something back, if it would still do what the plan from [Look.Preview] stands for.
func (b *Board) Undo(ctx context.Context, u Undo, plan string) (reports.Revert, error) {
	return overview.Ask[reports.Revert](ctx, b.Project, "undo", u.args("--if-plan="+plan)...)
}
