// Package cli is `lds uat`.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/lds/lds/plugins/uat/internal/queue"
	"github.com/lds/lds/sdk"
)

const usage = `Run and report the browser tests in UAT_DIR (default ~/Projects/uat-queue).

Usage:
  lds uat worker    run pending tests in headless Chrome
  lds uat report    write the results as an HTML page or JUnit XML
  lds uat service   keep the worker running under launchd or systemd

Each takes --help.
`

// Command returns `lds uat`.
func Command() sdk.Command {
	return sdk.Command{Name: "uat", Summary: "Run queued browser tests, and report on them", Run: run}
}

// An invocation is one run of a subcommand.
type invocation struct {
	*sdk.Invocation
	queue *queue.Queue
	flags *pflag.FlagSet
}

func run(ctx context.Context, in *sdk.Invocation) error {
	if len(in.Args) == 0 || in.Args[0] == "--help" || in.Args[0] == "-h" || in.Args[0] == "help" {
		fmt.Fprint(in.Stdout, usage)
		return nil
	}
	subcommand := map[string]func(context.Context, invocation) error{"worker": runWorker, "report": runReport, "service": runService}[in.Args[0]]
	if subcommand == nil {
		return fmt.Errorf("there is no `lds uat %s`; use worker, report or service", in.Args[0])
	}
	q, err := queue.Open(in.Session.Settings)
	if err != nil {
		return err
	}
	flags := pflag.NewFlagSet(in.Args[0], pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return subcommand(ctx, invocation{in, q, flags})
}

// parse reads the flags, and at most so many other arguments. After --help it
// returns the status that ends the command.
func (in invocation) parse(usage string, arguments int) error {
	err := in.flags.Parse(in.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(in.Stdout, usage, "\nFlags:\n", in.flags.FlagUsages())
		return sdk.ExitStatus(0)
	case err != nil:
		return in.misuse(err.Error())
	case in.flags.NArg() > arguments:
		return in.misuse(fmt.Sprintf("unexpected argument %q", in.flags.Arg(arguments)))
	}
	return nil
}

func (in invocation) misuse(message string) error {
	return fmt.Errorf("%s; see `lds uat %s --help`", message, in.Args[0])
}
