package tools

import (
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
)

const maxPythonSecs = 300

type pythonTimeout struct {
	TimeoutSecs int `json:"timeout_secs" default:"30" min:"1" desc:"The seconds after which it is stopped, at most 300"`
	inDir
}

type pythonArgs struct {
	Script string `json:"script" desc:"The Python code to run"`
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
	sdk.Changes
}

func sandboxPython() sdk.Tool {
	const name = "sandbox_python"
	return sdk.Tool{
		Name:           name,
		Description:    "Run Python code in the root.",
		Effect:         sdk.Exec,
		Offered:        mayRunCode,
		Listed:         sdk.NotInCodeProfile,
		OwnTimeout:     true,
		RecordsOwnRuns: true,
		Handler: handle(func(c call, in pythonArgs) (pythonResult, error) {
			// Standard input, unlike an argument, takes a script of any length.
			job := run.Job{Summary: in.Script, Stdin: strings.NewReader(in.Script)}
			return c.runPython(job, "-", in.TimeoutSecs)
		}),
	}
}

func sandboxPythonFile() sdk.Tool {
	const name = "sandbox_python_file"
	return sdk.Tool{
		Name:           name,
		Description:    "Run a Python file of the project, in the root.",
		Effect:         sdk.Exec,
		Offered:        mayRunCode,
		Listed:         sdk.NotInCodeProfile,
		OwnTimeout:     true,
		RecordsOwnRuns: true,
		Handler: handle(func(c call, in pythonFileArgs) (pythonResult, error) {
			p, err := c.readable(in.Path)
			if err != nil {
				return pythonResult{}, err
			}
			info, err := p.Lstat()
			if err != nil {
				return pythonResult{}, fmt.Errorf("python %w", c.Explain(in.Path, err))
			}
			if !info.Mode().IsRegular() {
				return pythonResult{}, sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a regular file", p)
			}
			return c.runPython(run.Job{Summary: in.Path}, p.Abs(), in.TimeoutSecs)
		}),
	}
}

func (c call) runPython(job run.Job, script string, secs int) (pythonResult, error) {
	secs = min(secs, maxPythonSecs)
	// Unbuffered, so that a time-out still returns what was printed.
	job.Name, job.Argv, job.Timeout = "python3", []string{"python3", "-u", script}, time.Duration(secs)*time.Second
	ran, err := c.run(job)
	out := pythonResult{
		Stdout:    ran.Stdout,
		Stderr:    ran.Stderr,
		ExitCode:  -1,
		TimedOut:  ran.TimedOut,
		Truncated: ran.Truncated,
		Changes:   ran.Changes,
	}
	if ran.ExitCode != nil {
		out.ExitCode = *ran.ExitCode
	}
	if ran.TimedOut {
		out.Stderr += fmt.Sprintf("python script timed out after %ds", secs)
	}
	return out, err
}
