// Package command is `lds undo`.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/spf13/pflag"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
)

const usage = `List and revert what agents' file tools and commands changed in this project.

Usage:
  lds undo [list] [-n COUNT] [--brief]   recent changes with their diffs, newest first
  lds undo show ID                       one change, with its whole diff
  lds undo ID                            revert one change
  lds undo --since POINT                 revert all changes from POINT on

ID can be "last". POINT is an ID, an age such as 15m, or a time such as
"2026-03-01 14:30". A revert is all or nothing, and can itself be reverted.

Flags:
`

// Command returns `lds undo`.
func Command() sdk.Command {
	return sdk.Command{Name: "undo", Summary: "List and revert the changes that agents made to files", Run: run}
}

func run(ctx context.Context, in *sdk.Invocation) error {
	flags := pflag.NewFlagSet("undo", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	count := flags.UintP("count", "n", 10, "how many changes to list")
	brief := flags.Bool("brief", false, "list without diffs")
	since := flags.String("since", "", "revert all changes from this `POINT` on")
	force := flags.Bool("force", false, "revert even a file that has been changed since")
	switch err := flags.Parse(in.Args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(in.Stdout, usage, flags.FlagUsages())
		return nil
	case err != nil:
		return fmt.Errorf("%w; see `lds undo --help`", err)
	case in.Session.Root == "":
		return errors.New("run this inside a project, or name one with --root")
	}

	view := history.NewView(ctx, in.Session, in.Session.Root).WithNested(in.Session.Root)
	defer view.Close()
	record.Recover(ctx, in.Session, view.Logs()...)
	p := project{ctx: ctx, session: in.Session, view: view, out: in.Stdout}
	switch args := flags.Args(); {
	case flags.Changed("since") && len(args) == 0:
		steps, err := p.since(*since)
		if err != nil {
			return err
		}
		return p.revert(steps, *force)
	case flags.Changed("since"):
	case len(args) == 0, len(args) == 1 && args[0] == "list":
		return p.list(*count, *brief)
	case len(args) == 2 && args[0] == "show":
		step, err := p.step(args[1])
		if err != nil {
			return err
		}
		return p.print(step, unbounded)
	case len(args) == 1 && args[0] != "show":
		step, err := p.step(args[0])
		if err != nil {
			return err
		}
		return p.revert([]*history.Step{step}, *force)
	}
	return errors.New("give one ID, `show ID` or --since POINT; see `lds undo --help`")
}

type project struct {
	ctx     context.Context
	session *sdk.Session
	view    *history.View
	out     io.Writer
}

// steps yields the project's steps, from the newest back to the id since, and
// an error for each step that is damaged.
func (p project) steps(since string) iter.Seq2[*history.Step, error] {
	return func(yield func(*history.Step, error) bool) {
		for step, err := range p.view.Steps(since, p.session.Root) {
			if (err != nil || step.Concerns(p.session.Root)) && !yield(step, err) {
				return
			}
		}
	}
}

func (p project) step(id string) (*history.Step, error) {
	if id == "last" {
		for step, err := range p.steps("") {
			if history.IsDamaged(err) {
				err = fmt.Errorf("%w; to revert an earlier one, give its ID", err)
			}
			return step, err
		}
		return nil, errors.New("no changes are recorded for this project")
	}
	parts, err := p.view.Get(id)
	if err != nil {
		return nil, err
	}
	for _, step := range parts {
		if step.Concerns(p.session.Root) {
			return step, nil
		}
	}
	return nil, fmt.Errorf("%s was made in another project or worktree; run this in the folder that holds %s",
		parts[0].ID, terminal.Line(parts[0].Ops[0].Path))
}

func (p project) since(point string) (steps []*history.Step, _ error) {
	start, isTime := parseTime(point)
	first := history.IDAt(max(start.UnixNano(), 0))
	if !isTime {
		step, err := p.step(point)
		if err != nil {
			return nil, fmt.Errorf(`--since takes an ID, an age such as 15m, or a time such as "2026-03-01 14:30": %w`, err)
		}
		first = step.ID
	}
	for step, err := range p.steps(first) {
		if err != nil {
			return nil, fmt.Errorf("nothing was reverted: %w", err)
		}
		steps = append(steps, step)
	}
	return steps, nil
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

func (p project) revert(steps []*history.Step, force bool) error {
	at, err := place.New(p.ctx, p.session, "")
	if err != nil {
		return err
	}
	done, err := change.New(p.ctx, p.session, "lds undo", at).Revert(p.view, steps, force)
	if err != nil {
		return errors.New(terminal.Text(err.Error())) // it may quote a name that the agent chose
	}
	for _, left := range done.Left {
		fmt.Fprintf(p.out, "Not reverted: %s: %s\n", terminal.Line(at.Shown(left.Path)), left.Why)
	}
	if done.ID == "" {
		fmt.Fprintln(p.out, "Nothing to revert.")
		return nil
	}
	for _, step := range steps {
		fmt.Fprintln(p.out, "Reverted", p.headline(step))
	}
	fmt.Fprintf(p.out, "To take this back: lds undo %s\n", done.ID)
	return nil
}
