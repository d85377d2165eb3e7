package tools

import (
	"context"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
)

type commandArgs struct {
	Command   string   `json:"command" min:"1"`
	Args      []string `json:"args,omitempty"`
	Cwd       string   `json:"cwd,omitempty"`
	TimeoutMS int      `json:"timeout_ms,omitempty" min:"1" max:"600000"`
}

func runCommand() sdk.Tool {
	return sdk.Tool{
		Name:           "run_command",
		Description:    "Run a program with no shell. In strict mode, only one that the user has allowed.",
		Effect:         sdk.Exec,
		Lean:           true,
		OwnTimeout:     true,
		OwnOutputLimit: true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in commandArgs) (run.Result, error) {
			if err := run.CheckAllowed(ctx, s, in.Command); err != nil {
				return run.Result{}, err
			}
			argv := append([]string{in.Command}, in.Args...)
			return run.Job{Argv: argv, Cwd: in.Cwd, Timeout: time.Duration(in.TimeoutMS) * time.Millisecond}.Run(ctx, s)
		}),
	}
}
