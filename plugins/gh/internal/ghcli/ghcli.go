// Package ghcli runs the gh program, and names the ways in which it fails.
package ghcli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

// maxOutput bounds what is held in memory of one command's output.
const maxOutput = 32 << 20

// Output runs gh in the session's root, and returns what it printed. A value
// from the agent must be joined to its flag by "=", or follow "--".
func Output(ctx context.Context, s *sdk.Session, args ...string) (string, error) {
	result, err := run(ctx, s, proc.Cmd{MaxOutput: maxOutput}, args)
	if err != nil {
		return "", err
	}
	if result.Truncated {
		return "", sdk.Errorf(sdk.CodeTooLarge, "gh printed more than %d MiB; ask for less", maxOutput>>20)
	}
	return result.Stdout, nil
}

// JSON is [Output] for a command that prints one JSON value. No output, which
// is how some commands give an empty list, is the zero T.
func JSON[T any](ctx context.Context, s *sdk.Session, args ...string) (value T, err error) {
	out, err := Output(ctx, s, args...)
	if err != nil || out == "" {
		return value, err
	}
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		return value, sdk.Errorf(
			CodeFailed,
			"gh did not print the JSON that was asked for (%w); check that gh is up to date",
			err,
		)
	}
	return value, nil
}

// Stream is [Output] for output of any size, which goes to w as it comes.
func Stream(ctx context.Context, s *sdk.Session, w io.Writer, args ...string) error {
	_, err := run(ctx, s, proc.Cmd{Stdout: w, MaxOutput: 8 << 10}, args)
	return err
}

func run(ctx context.Context, s *sdk.Session, cmd proc.Cmd, args []string) (*proc.Result, error) {
	cmd.Argv, cmd.Env = append([]string{"gh"}, args...), environ()
	result, err := proc.Run(ctx, s, cmd)
	switch {
	case Is(err, sdk.CodeProgramNotFound):
		return nil, sdk.Errorf(CodeNotInstalled, "%w. gh comes from https://cli.github.com", err)
	case err != nil:
		return nil, err
	case result.TimedOut:
		return nil, fmt.Errorf("gh was stopped: %w", context.DeadlineExceeded)
	case result.ExitCode == exitNoToken:
		return nil, sdk.Errorf(CodeUnauthenticated, "gh is not authenticated. %s", loginAdvice)
	case result.ExitCode != 0:
		return nil, Explain(strings.TrimSpace(result.Stderr))
	}
	return result, nil
}

// environ keeps gh from prompting, paging, colouring its JSON or calling home.
func environ() []string {
	drop := func(name string) bool {
		return slices.Contains([]string{"CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG"}, name)
	}
	return proc.Environ(drop, "GH_PROMPT_DISABLED=1", "NO_COLOR=1", "GH_PAGER=cat", "GH_SPINNER_DISABLED=1",
		"GH_NO_UPDATE_NOTIFIER=1", "GH_NO_EXTENSION_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0")
}
