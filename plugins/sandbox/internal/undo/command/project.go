package command

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// A project is the history that the command works on.
type project struct {
	ctx     context.Context
	session *sdk.Session
	view    *history.View
	out     io.Writer
	// agent, if set, is the only one whose steps count.
	agent string
	// checkouts are the root and the repository's worktrees, removed ones too.
	checkouts []string
	// undone has the standing of each step that has been read.
	undone history.Undoings
}

func openProject(ctx context.Context, s *sdk.Session, agent string, out io.Writer) (project, error) {
	if agent != "" {
		// The steps of an agent outlast its place in the register.
		if found, err := agents.Find(s.StateDir, agents.ProjectOf(s.Root), agent); err == nil {
			agent = found.Name
		} else if sdk.AsError(err).Code != sdk.CodeNotFound {
			return project{}, sdk.Errorf(sdk.CodeInvalidArgument, "%w", err)
		}
	}
	operator := *s
	operator.Owner = ""
	p := project{
		ctx:       ctx,
		session:   &operator,
		agent:     agent,
		out:       out,
		checkouts: []string{s.Root},
		undone:    history.Undoings{},
	}
	p.view = record.OpenHistory(ctx, p.session, s.Root)
	// From inside one worktree, the others are no part of the project.
	if checkout, ok := roots.FindCheckout(s.Root); ok && !checkout.Linked() {
		p.checkouts = append(p.checkouts, p.view.WithWorktrees(func(string, bool) bool { return true })...)
	}
	return p, nil
}

// noteUndoings reads the steps back to the one with the id, so that its standing is known.
func (p project) noteUndoings(id string) {
	for step, err := range p.view.Steps(id) {
		if err == nil {
			p.undone.Note(step)
		}
	}
}

// steps yields the steps in checkouts, from the newest back to the id since, and
// an error for each step that is damaged.
func (p project) steps(checkouts []string, since string) iter.Seq2[*history.Step, error] {
	return func(yield func(*history.Step, error) bool) {
		for step, err := range p.view.Steps(since) {
			if err == nil {
				p.undone.Note(step)
			}
			wanted := err != nil || (p.agent == "" || step.Owner == p.agent) && slices.ContainsFunc(checkouts, step.BelongsTo)
			if wanted && !yield(step, err) {
				return
			}
		}
	}
}

// reverted returns the checkouts that "last" and --since cover. A person who names no
// agent does not mean to revert what others are doing in their worktrees.
func (p project) reverted() []string {
	if p.agent != "" {
		return p.checkouts
	}
	return p.checkouts[:1]
}

// page returns the steps that a list shows, a message for each damaged one, and whether there are older ones.
func (p project) page(o options) (steps []*history.Step, damaged []string, more bool, _ error) {
	if _, ok := history.ParseID(o.before); o.before != "" && !ok {
		return nil, nil, false, sdk.Errorf(sdk.CodeInvalidArgument, "--before takes an ID, not %q", o.before)
	}
	before, _ := history.ParseID(o.before)
	for step, err := range p.steps(p.checkouts, "") {
		last := len(steps) - 1
		switch {
		case history.IsDamaged(err):
			damaged = append(damaged, err.Error())
		case err != nil:
			return nil, nil, false, err
		case o.before != "" && step.Time.UnixNano() >= before:
		case last >= 0 && steps[last].ID == step.ID:
			steps[last] = joined([]*history.Step{steps[last], step})
		case uint(len(steps)) == o.count:
			return steps, damaged, true, nil
		default:
			steps = append(steps, step)
		}
	}
	return steps, damaged, false, nil
}

// joined returns, for a reader, the parts that a run has in several checkouts as one step.
func joined(parts []*history.Step) *history.Step {
	step := *parts[0]
	for _, part := range parts[1:] {
		step.Ops = slices.Concat(step.Ops, part.Ops)
	}
	return &step
}

// step returns the parts of the step with the given id that lie in the project.
func (p project) step(id string) ([]*history.Step, error) {
	if id == "last" {
		for step, err := range p.steps(p.reverted(), "") {
			if history.IsDamaged(err) {
				err = fmt.Errorf("%w; to revert an earlier one, give its ID", err)
			}
			if err != nil {
				return nil, err
			}
			return p.step(step.ID)
		}
		return nil, sdk.Errorf(sdk.CodeNotFound, "no changes are recorded here; `lds undo` lists those of the whole project")
	}
	parts, err := p.view.Get(id)
	if err != nil {
		return nil, err
	}
	first := parts[0]
	parts = slices.DeleteFunc(
		parts,
		func(step *history.Step) bool { return !slices.ContainsFunc(p.checkouts, step.BelongsTo) },
	)
	switch {
	case len(parts) == 0:
		return nil, sdk.Errorf(sdk.CodeNotFound, "%s was made in another project or worktree; run this in the folder "+
			"that holds %s", first.ID, terminal.Line(first.Ops[0].Path))
	case p.agent != "" && first.Owner != p.agent:
		return nil, sdk.Errorf(sdk.CodeNotFound, "%s is not a step of %s", first.ID, p.agent)
	}
	return parts, nil
}

// since returns the steps with changes from point on, and the time of point.
func (p project) since(point string) (steps []*history.Step, nanos int64, _ error) {
	start, isTime := parseTime(point)
	nanos, checkouts := max(start.UnixNano(), 0), p.reverted()
	if !isTime {
		parts, err := p.step(point)
		if err != nil {
			return nil, 0, fmt.Errorf(`--since takes an ID, an age such as 15m, or a time such as "2026-03-01 14:30": %w`, err)
		}
		nanos = joined(parts).First()
		if p.agent == "" {
			checkouts = slices.DeleteFunc(slices.Clone(p.checkouts), func(top string) bool { return !parts[0].BelongsTo(top) })
		}
	}
	for step, err := range p.steps(checkouts, history.IDAt(nanos)) {
		if err != nil {
			return nil, 0, fmt.Errorf("nothing was reverted: %w", err)
		}
		// What someone else has taken back is gone already, since that undoing is not among the steps.
		undone := p.undone[step.ID]
		isListed := func(later *history.Step) bool { return later.ID == undone.By }
		if p.agent == "" || undone.By == "" || undone.Partly || slices.ContainsFunc(steps, isListed) {
			steps = append(steps, step)
		}
	}
	return steps, nanos, nil
}

func parseTime(point string) (time.Time, bool) {
	if age, err := time.ParseDuration(point); err == nil {
		return time.Now().Add(-age), true
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, point, time.Local); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
