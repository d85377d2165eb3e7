package tools

import (
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
)

type commandArgs struct {
	Command   string   `json:"command" min:"1" desc:"The program to run, by name or path; no shell reads it"`
	Args      []string `json:"args,omitempty" desc:"The program's arguments, one item each"`
	Cwd       string   `json:"cwd,omitempty" desc:"The folder to run in; default: working_dir"`
	TimeoutMS int      `json:"timeout_ms,omitempty" min:"1" max:"600000" desc:"The milliseconds after which it is stopped; default: 120000"`
	inDir
}

func runCommand() sdk.Tool {
	return sdk.Tool{
		Name:           "run_command",
		Description:    "Run an allowed program, with no shell.",
		Effect:         sdk.Exec,
		Lean:           true,
		Listed:         func(s sdk.Settings) bool { return sdk.NotInCodeProfile(s) || !mayRunCode(s) },
		OwnTimeout:     true,
		OwnOutputLimit: true,
		RecordsOwnRuns: true,
		Handler: handle(func(c call, in commandArgs) (run.Result, error) {
			if err := run.CheckAllowed(c.ctx, c.session, in.Command); err != nil {
				return run.Result{}, err
			}
			return c.run(run.Job{
				Name:    filepath.Base(in.Command),
				Argv:    append([]string{in.Command}, in.Args...),
				Cwd:     in.Cwd,
				Timeout: time.Duration(in.TimeoutMS) * time.Millisecond,
			})
		}),
	}
}

func (c call) run(job run.Job) (run.Result, error) { return job.Run(c.ctx, c.session, c.Place) }
