package cli

import (
	"context"

	"github.com/lds/lds/plugins/uat/internal/worker"
)

const workerUsage = `Run pending tests in headless Chrome or Chromium, most urgent first.

Usage:
  lds uat worker [flags]

Variables, with their defaults:
  UAT_CHROME_BIN (found on PATH)   UAT_POLL_SECONDS=15    UAT_STEP_TIMEOUT_MS=10000
  UAT_CHROME_HEADLESS=1            UAT_STUCK_MINUTES=15   UAT_LOAD_TIMEOUT_MS=30000
  UAT_AGENT=off (claude runs custom steps)
`

func runWorker(ctx context.Context, in invocation) error {
	config, faults := worker.FromEnv()
	in.Flags.BoolVar(&config.Once, "once", false, "stop when no test is left; exit 1 if one failed")
	dryRun := in.Flags.Bool("dry-run", false, "list what would be done, and change nothing")
	in.filters(&config)
	switch err := in.Parse(workerUsage, 0); {
	case err != nil:
		return err
	case faults != nil:
		return faults
	case *dryRun:
		return worker.DryRun(ctx, in.queue, config, in.Stdout)
	}
	return worker.Run(ctx, in.Session, in.queue, config, in.Stdout)
}

// filters declares the flags that choose the worker's tests.
func (in invocation) filters(config *worker.Config) {
	in.Flags.StringVar(&config.Only, "only", "", "run only tests whose id starts with `PREFIX`")
	in.Flags.BoolVar(&config.Browser.LoopbackOnly, "loopback-only", config.Browser.LoopbackOnly,
		"let the browser reach only 127.0.0.1, localhost and ::1")
}
