// Package command is `lds undo`.
//
// With --agent, --since passes over the steps of a worktree that has been removed, and says so.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lds/lds/internal/terminal"
	"github.com/lds/lds/sdk"
)

const usage = `List and revert what agents' file tools and commands changed in this project.

Usage:
  lds undo [list] [-n COUNT] [--brief]   recent changes with their diffs, newest first
  lds undo show ID                       one change, with its whole diff
  lds undo ID [PATH...]                  revert one change, or its part in some files or folders
  lds undo --since POINT [PATH...]       revert all changes from POINT on

ID can be "last". POINT is an ID, an age such as 15m, or a time such as
"2026-03-01 14:30". A revert is all or nothing, and can itself be reverted.
Where lds could not see who made a change, it is reverted only if a PATH or
--if-plan names it.

The list has the steps of the project's worktrees too. "last" and --since cover
the checkout that you are in, or with --agent, wherever that agent has worked.

Flags:
`

// Command returns `lds undo`.
func Command() sdk.Command {
	return sdk.Command{Name: "undo", Summary: "List and revert the changes that agents made to files", Run: run}
}

type options struct {
	count                      uint
	since, before, agent, plan string
	brief, force, dryRun, json bool
}

func (o *options) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("undo", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.UintVarP(&o.count, "count", "n", 10, "how many changes to list")
	flags.StringVar(&o.before, "before", "", "list only the changes that are older than this `ID`")
	flags.BoolVar(&o.brief, "brief", false, "list without diffs")
	flags.StringVar(&o.agent, "agent", "", "take only the changes of the agent with this `NAME`")
	flags.StringVar(&o.since, "since", "", "revert all changes from this `POINT` on")
	flags.BoolVar(&o.force, "force", false, "revert even a file that has been changed since")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what a revert would change, and change nothing")
	flags.StringVar(&o.plan, "if-plan", "", "revert only if that does just what the dry run with this `PLAN` showed")
	flags.BoolVar(&o.json, "json", false, "print JSON")
	return flags
}

func run(ctx context.Context, in *sdk.Invocation) error {
	err := parseAndDo(ctx, in)
	if err == nil {
		return nil
	}
	if slices.Contains(in.Args, "--json") {
		_ = printJSON(in.Stdout, failure{problem{sdk.AsError(err).Code, err.Error()}})
	}
	return errors.New(terminal.Text(err.Error())) // it may quote a name that the agent chose
}

func parseAndDo(ctx context.Context, in *sdk.Invocation) error {
	var o options
	flags := o.flags()
	switch err := flags.Parse(in.Args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(in.Stdout, usage, flags.FlagUsages())
		return nil
	case err != nil:
		return misuse(err.Error())
	case in.Session.Root == "":
		return sdk.Errorf(sdk.CodeNotFound, "run this inside a project, or name one with --root")
	case flags.Changed("agent") && o.agent == "":
		return misuse("--agent needs a name, as `lds agents` lists them")
	case flags.Changed("if-plan") && o.plan == "":
		return misuse("--if-plan needs the plan that `--dry-run --json` prints")
	case o.count == 0:
		return misuse("-n must be at least 1")
	}
	p, err := openProject(ctx, in.Session, o.agent, in.Stdout)
	if err != nil {
		return err
	}
	defer p.view.Close()
	return p.do(o, flags.Args(), flags.Changed("since"))
}

func misuse(problem string) error {
	return sdk.Errorf(sdk.CodeInvalidArgument, "%s; see `lds undo --help`", problem)
}

func (p project) do(o options, args []string, hasSince bool) error {
	switch {
	case hasSince && (len(args) == 0 || args[0] != "list" && args[0] != "show"):
		steps, since, err := p.since(o.since)
		if err != nil {
			return err
		}
		return p.revert(o, steps, args, since)
	case hasSince:
	case len(args) == 0, len(args) == 1 && args[0] == "list":
		return p.list(o)
	case len(args) == 2 && args[0] == "show":
		parts, err := p.step(args[1])
		if err != nil {
			return err
		}
		p.noteUndoings(parts[0].ID)
		if o.json {
			return p.showJSON(joined(parts))
		}
		return p.print(joined(parts), unbounded)
	case args[0] != "show" && args[0] != "list":
		parts, err := p.step(args[0])
		if err != nil {
			return err
		}
		return p.revert(o, parts, args[1:], 0)
	}
	return misuse("give one ID, `show ID` or --since POINT")
}
