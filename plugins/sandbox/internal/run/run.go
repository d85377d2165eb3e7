// Package run starts programs: those that the agent chose, and git.
package run

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/proc"
)

// CodeNotAllowed means that strict mode does not let the agent run a program.
const CodeNotAllowed = "command_not_allowed"

// A Job is a program, or code, of the agent's choosing.
type Job struct {
	Argv []string
	// Cwd is as the agent gave it; empty means the root.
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
}

// Run runs the job with a minimal environment. Everything that the agent
// chooses to run passes through here. If the call is cancelled, the error's
// details are the Result so far.
func (j Job) Run(ctx context.Context, s *sdk.Session) (Result, error) {
	bounds, err := limits.Get(s)
	if err != nil {
		return Result{}, err
	}
	dir, err := workingDir(ctx, s, j.Cwd)
	if err != nil {
		return Result{}, err
	}
	if j.Timeout == 0 {
		j.Timeout = time.Duration(bounds.TimeoutMS) * time.Millisecond
	}
	ran, err := proc.Run(
		ctx,
		s,
		proc.Cmd{
			Argv:      j.Argv,
			Dir:       dir,
			Env:       proc.Environ(isPrivate),
			Stdin:     j.Stdin,
			Timeout:   j.Timeout,
			MaxOutput: bounds.MaxOutput,
		},
	)
	if ran == nil {
		return Result{}, err
	}
	result := Result{
		Stdout:     ran.Stdout,
		Stderr:     ran.Stderr,
		TimedOut:   ran.TimedOut,
		Truncated:  ran.Truncated,
		DurationMS: ran.Duration.Milliseconds(),
	}
	if ran.ExitCode >= 0 {
		result.ExitCode = &ran.ExitCode
	}
	if ran.Signal != "" {
		result.Signal = &ran.Signal
	}
	if err != nil {
		return result, sdk.AsError(err).WithDetails(result)
	}
	return result, nil
}

func workingDir(ctx context.Context, s *sdk.Session, cwd string) (string, error) {
	dir, err := files.NewScope(ctx, s).Resolve(cwd, files.Read)
	if err != nil {
		// Another agent's worktree is better refused as that.
		if _, refusal := claims.WriteDir(s, cwd); refusal != nil && sdk.AsError(refusal).Code == sdk.CodeNotOwned {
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
	return dir.Abs(), claims.CheckWrite(s, dir.Abs())
}

// isPrivate reports whether a variable is kept from the agent's programs.
func isPrivate(name string) bool {
	switch name {
	case "PATH", "HOME", "TMPDIR", "TMP", "TEMP", "LANG", "LANGUAGE":
		return false
	}
	return !strings.HasPrefix(name, "LC_")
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
		return sdk.Errorf(
			CodeNotAllowed,
			"%q is not allowed: strict mode allows %s. command is a program's name alone, with its arguments in args. The user can allow more with --allow",
			clip.Line(command, 200),
			allowed,
		)
	}
	program, err := exec.LookPath(command)
	if err != nil {
		return nil // Job.Run says so
	}
	// PATH may hold a folder of the project, such as node_modules/.bin.
	scope := files.NewScope(ctx, s)
	for _, use := range []files.Use{files.Entry, files.Write} {
		if p, err := scope.Resolve(program, use); err == nil {
			return sdk.Errorf(
				CodeNotAllowed,
				"%q is not allowed: PATH leads to %s, which file tools can replace. The user can list its folder under [files] protect in %s",
				command,
				p,
				s.ConfigPath,
			)
		}
	}
	return nil
}
