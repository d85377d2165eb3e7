// Package cli is `lds uat`.
package cli

import (
	"context"

	"github.com/lds/lds/internal/subcommand"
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
	*subcommand.Line
	queue *queue.Queue
}

var subcommands = map[string]func(context.Context, invocation) error{
	"worker": runWorker, "report": runReport, "service": runService,
}

func run(ctx context.Context, in *sdk.Invocation) error {
	chosen, line, err := subcommand.Choose(in, "lds uat", usage, subcommands)
	if err != nil {
		return err
	}
	q, err := queue.Open(in.Session.Settings)
	if err != nil {
		return err
	}
	return chosen(ctx, invocation{in, line, q})
}
