// Package undo is `lds undo`.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/plugins/sandbox/internal/change"
	"github.com/lds/lds/plugins/sandbox/internal/history"
	"github.com/lds/lds/sdk"
)

const usage = `List and revert what agents' file tools changed in this project.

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
		return errors.New("run this inside a project, or name one with LDS_ROOT")
	}

	p := project{ctx: ctx, session: in.Session, out: in.Stdout}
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
	out     io.Writer
}

// recent returns the project's steps, newest first, while wanted says so.
// wanted is told how many have been taken.
func (p project) recent(wanted func(step *history.Step, taken int) bool) ([]*history.Step, error) {
	var steps []*history.Step
	for step, err := range history.Open(p.session).Steps(p.ctx) {
		if err != nil || !wanted(step, len(steps)) {
			return steps, err
		}
		if step.Concerns(p.session.Root) {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

func (p project) step(id string) (*history.Step, error) {
	if id == "last" {
		steps, err := p.recent(func(_ *history.Step, taken int) bool { return taken == 0 })
		if len(steps) == 0 {
			return nil, errors.Join(err, errors.New("no changes are recorded for this project"))
		}
		return steps[0], err
	}
	step, err := history.Open(p.session).Get(id)
	if err == nil && !step.Concerns(p.session.Root) {
		return nil, fmt.Errorf(
			"%s was made in another project or worktree; run this in the folder that holds %s",
			step.ID,
			step.Ops[0].Path,
		)
	}
	return step, err
}

func (p project) since(point string) ([]*history.Step, error) {
	if start, ok := parseTime(point); ok {
		return p.recent(func(step *history.Step, _ int) bool { return !step.Time.Before(start) })
	}
	first, err := p.step(point)
	if err != nil {
		return nil, fmt.Errorf(`--since takes an ID, an age such as 15m, or a time such as "2026-03-01 14:30": %w`, err)
	}
	return p.recent(func(step *history.Step, _ int) bool { return step.ID >= first.ID })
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
	id, err := change.New(p.ctx, p.session, "lds undo").Revert(steps, force)
	if err != nil {
		return errors.New(terminal.Text(err.Error())) // it may quote a name that the agent chose
	}
	if id == "" {
		fmt.Fprintln(p.out, "Nothing to revert.")
		return nil
	}
	for _, step := range steps {
		fmt.Fprintln(p.out, "Reverted", p.headline(step))
	}
	fmt.Fprintf(p.out, "To take this back: lds undo %s\n", id)
	return nil
}
