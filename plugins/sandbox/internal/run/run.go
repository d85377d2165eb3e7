// Package run is how the tools that run a program with no shell use package runs.
package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

// CodeNotAllowed means that strict mode does not let the agent run a program.
const CodeNotAllowed = "command_not_allowed"

// A Job is a program, or code, of the agent's choosing.
type Job struct {
	// Summary is for the history and the log. It defaults to the command.
	Summary string
	// Name is the one by which [isolation.for.NAME] grants the program more.
	Name string
	Argv []string
	// Cwd is as the agent gave it; empty means the call's folder.
	Cwd   string
	Stdin io.Reader
	// Timeout defaults to the plugin's.
	Timeout time.Duration
}

// A Result tells how a Job ended.
type Result struct {
	// ExitCode is nil if the program was stopped, by Signal or by the time-out.
	ExitCode   *int    `json:"exit_code"`
	Signal     *string `json:"signal"`
	Stdout     string  `json:"stdout"`
	Stderr     string  `json:"stderr"`
	TimedOut   bool    `json:"timed_out"`
	Truncated  bool    `json:"truncated"`
	DurationMS int64   `json:"duration_ms"`
	// ID is the run's.
	ID string `json:"id"`
	sdk.Changes
}

// PlainText returns what a terminal would show, and how the program ended if that was not well.
func (r Result) PlainText() string {
	var out strings.Builder
	for _, stream := range []string{r.Stdout, r.Stderr} {
		if stream != "" {
			out.WriteString(strings.TrimSuffix(stream, "\n") + "\n")
		}
	}
	if r.Truncated {
		out.WriteString("[the middle was cut; have the program print less, or write to a file]\n")
	}
	switch {
	case r.TimedOut:
		out.WriteString("timed out; raise timeout_ms\n")
	case r.Signal != nil:
		fmt.Fprintf(&out, "ended by %s\n", *r.Signal)
	case r.ExitCode != nil && (*r.ExitCode != 0 || out.Len() == 0):
		fmt.Fprintf(&out, "exit code %d\n", *r.ExitCode)
	}
	return out.String() + r.Lines()
}

// runner makes the runs. No run of this plugin outlasts its call, so its messages name no tool.
var runner runs.Runner

// Run runs the job, as one undo step. If the call is cancelled, the error's details are the Result so far.
func (j Job) Run(ctx context.Context, s *sdk.Session, at *place.Place) (Result, error) {
	bounds, err := limits.Get(s)
	if err != nil {
		return Result{}, err
	}
	dir, err := workingDir(s, at, j.Cwd)
	if err != nil {
		return Result{}, err
	}
	record, err := runner.Run(ctx, s, runs.Plan{Kind: runs.Command, Dir: dir, Jobs: []runs.Job{{
		Step: runs.Step{Name: j.Name, Dir: dir, Command: []string{clip.Line(cmp.Or(j.Summary, commandLine(j.Argv)), 1000)}},
		Cmd: proc.Cmd{
			Argv: j.Argv, Dir: dir, Stdin: j.Stdin, Timeout: cmp.Or(j.Timeout, time.Duration(bounds.TimeoutMS)*time.Millisecond),
		},
	}}})
	if err != nil {
		return Result{}, err
	}
	result := resultOf(record, bounds.MaxOutput)
	if record.State == runs.Cancelled || record.State == runs.Interrupted {
		return result, sdk.Errorf(sdk.CodeCancelled, "the program was stopped before it ended").WithDetails(result)
	}
	return result, nil
}

// resultOf keeps at most maxOutput bytes of each stream.
func resultOf(record *runs.Record, maxOutput int) Result {
	step, shown := record.Steps[0], runs.View{Limit: int64(maxOutput)}.ShowEach(record.Outputs())
	result := Result{
		ID:         record.ID,
		Stdout:     shown.Stdout,
		Stderr:     shown.Stderr,
		TimedOut:   step.State == runs.TimedOut,
		Truncated:  shown.Truncated(),
		DurationMS: step.Duration.Milliseconds(),
		Changes:    record.Changes,
	}
	if step.ExitCode >= 0 {
		result.ExitCode = &step.ExitCode
	}
	if step.Signal != "" {
		result.Signal = &step.Signal
	}
	return result
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n'\"") {
			words[i] = shellquote.Word(word)
		}
	}
	return strings.Join(words, " ")
}

func workingDir(s *sdk.Session, at *place.Place, cwd string) (string, error) {
	dir, err := at.Resolve(cwd, files.Read)
	if err != nil {
		// Another agent's worktree is better refused as that.
		_, refusal := claims.WriteDir(s, roots.Abs(at.Dir, cwd))
		if refusal != nil && sdk.AsError(refusal).Code == sdk.CodeNotOwned {
			return "", refusal
		}
		return "", err
	}
	info, err := dir.Lstat()
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "cwd %s is not a folder", dir)
	}
	// A folder outside the project may be readable, and is still no place to run.
	return claims.WriteDir(s, dir.Abs())
}

// CheckAllowed refuses a command that the mode does not let the agent run.
func CheckAllowed(ctx context.Context, s *sdk.Session, command string) error {
	if s.Mode == sdk.Yolo {
		return nil
	}
	if !slices.Contains(s.AllowedCommands, command) || strings.Contains(command, "/") && !filepath.IsAbs(command) {
		allowed := "no command"
		if len(s.AllowedCommands) > 0 {
			allowed = "only " + strings.Join(s.AllowedCommands, ", ")
		}
		return sdk.Errorf(CodeNotAllowed, "%q is not allowed: strict mode allows %s. command is a program's name alone, "+
			"with its arguments in args. The user can allow more with --allow", clip.Line(command, 200), allowed)
	}
	program, err := exec.LookPath(command)
	if err != nil {
		return nil // Job.Run says so
	}
	// PATH may hold a folder of the project, such as node_modules/.bin.
	scope := files.NewScope(ctx, s)
	for _, use := range []files.Use{files.Entry, files.Write} {
		if p, err := scope.Resolve(program, use); err == nil {
			return sdk.Errorf(CodeNotAllowed, "%q is not allowed: PATH leads to %s, which file tools can replace. "+
				"The user can list its folder under [files] protect in %s", command, p, s.ConfigPath)
		}
	}
	return nil
}
