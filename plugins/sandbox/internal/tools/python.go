package tools

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
)

const maxPythonSecs = 300

type pythonTimeout struct {
	TimeoutSecs int `json:"timeout_secs" default:"30" min:"1" desc:"At most 300"`
}

type pythonArgs struct {
	Script string `json:"script"`
	pythonTimeout
}

type pythonFileArgs struct {
	pathArgs
	pythonTimeout
}

type pythonResult struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exit_code"`
	TimedOut  bool   `json:"timed_out"`
	Truncated bool   `json:"truncated"`
}

func sandboxPython() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_python",
		Description: "Run Python code in the root. What it changes cannot be rolled back.",
		Effect:      sdk.Exec,
		Offered:     mayRunCode,
		OwnTimeout:  true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in pythonArgs) (pythonResult, error) {
			// Standard input, unlike an argument, takes a script of any length.
			return runPython(ctx, s, "-", strings.NewReader(in.Script), in.TimeoutSecs)
		}),
	}
}

func sandboxPythonFile() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_python_file",
		Description: "Run a Python file of the project, in the root.",
		Effect:      sdk.Exec,
		Offered:     mayRunCode,
		OwnTimeout:  true,
		Handler: sdk.Handle(func(ctx context.Context, s *sdk.Session, in pythonFileArgs) (pythonResult, error) {
			p, err := readable(ctx, s, in.Path)
			if err != nil {
				return pythonResult{}, err
			}
			info, err := p.Lstat()
			if err != nil {
				return pythonResult{}, fmt.Errorf("python %w", err)
			}
			if !info.Mode().IsRegular() {
				return pythonResult{}, sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a regular file", p)
			}
			return runPython(ctx, s, p.Abs(), nil, in.TimeoutSecs)
		}),
	}
}

func runPython(ctx context.Context, s *sdk.Session, script string, stdin io.Reader, secs int) (pythonResult, error) {
	secs = min(secs, maxPythonSecs)
	// Unbuffered, so that a time-out still returns what was printed.
	ran, err := run.Job{
		Argv:    []string{"python3", "-u", script},
		Stdin:   stdin,
		Timeout: time.Duration(secs) * time.Second,
	}.Run(
		ctx,
		s,
	)
	out := pythonResult{
		Stdout:    ran.Stdout,
		Stderr:    ran.Stderr,
		ExitCode:  -1,
		TimedOut:  ran.TimedOut,
		Truncated: ran.Truncated,
	}
	if ran.ExitCode != nil {
		out.ExitCode = *ran.ExitCode
	}
	if ran.TimedOut {
		out.Stderr += fmt.Sprintf("python script timed out after %ds", secs)
	}
	return out, err
}
