// Package ghcli runs the gh program, and names the ways in which it fails.
package ghcli

import (
	"cmp"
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

// Report is [Output] for a text that older versions of gh print on standard error.
func Report(ctx context.Context, s *sdk.Session, args ...string) (string, error) {
	result, err := run(ctx, s, proc.Cmd{MaxOutput: s.MaxOutput}, args)
	if err != nil {
		return "", err
	}
	return cmp.Or(result.Stdout, result.Stderr), nil
}

// JSON is [Output] for a command that prints one JSON value. No output, which
// is how some commands give an empty list, is the zero T.
func JSON[T any](ctx context.Context, s *sdk.Session, args ...string) (value T, err error) {
	err = Decode(ctx, s, &value, args...)
	return value, err
}

// Decode is [JSON] into a value that exists.
func Decode[T any](ctx context.Context, s *sdk.Session, value *T, args ...string) error {
	out, err := Output(ctx, s, args...)
	if err != nil || strings.TrimSpace(out) == "" {
		return err
	}
	if err := json.Unmarshal([]byte(out), value); err != nil {
		return sdk.Errorf(CodeFailed, "gh did not print the JSON that was asked for (%w); check that gh is up to date", err)
	}
	return nil
}

// Post runs a command that publishes body, and returns the address of what it has made.
func Post(ctx context.Context, s *sdk.Session, body string, args ...string) (string, error) {
	cmd := proc.Cmd{Stdin: strings.NewReader(body), MaxOutput: 8 << 10}
	result, err := run(ctx, s, cmd, append(args, "--body-file=-"))
	if err == nil {
		return strings.TrimSpace(result.Stdout), nil
	}
	if slices.Contains([]string{CodeFailed, CodeOffline, sdk.CodeTimeout, sdk.CodeCancelled}, sdk.AsError(err).Code) {
		return "", fmt.Errorf("%w\nGitHub may have got it all the same; look before you send it again", err)
	}
	return "", err
}

// Stream is [Output] for output of any size, which goes to w as it comes.
func Stream(ctx context.Context, s *sdk.Session, w io.Writer, args ...string) error {
	_, err := run(ctx, s, proc.Cmd{Stdout: w, MaxOutput: 8 << 10}, args)
	return err
}

func run(ctx context.Context, s *sdk.Session, cmd proc.Cmd, args []string) (*proc.Result, error) {
	cmd.Argv, cmd.Env = append([]string{"gh"}, args...), environ()
	cmd.Unconfined = true // the gateway has the session of a call that runs code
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
