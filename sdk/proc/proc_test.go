package proc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

func run(t *testing.T, c proc.Cmd) *proc.Result {
	t.Helper()
	result, err := proc.Run(t.Context(), &sdk.Session{Root: t.TempDir()}, c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestArgumentsStayTextAndAnExitIsAResult(t *testing.T) {
	got := run(t, proc.Cmd{Argv: []string{"sh", "-c", `cat; printf %s "$1"; echo no >&2; exit 3`, "sh", "$(id); *"}})
	if got.Stdout != "$(id); *" || got.Stderr != "no\n" || got.ExitCode != 3 || got.TimedOut {
		t.Errorf("got %+v", got)
	}
	got = run(t, proc.Cmd{Argv: []string{"sh", "-c", "kill -TERM $$"}})
	if got.Signal != "SIGTERM" || got.ExitCode != -1 {
		t.Errorf("got %+v", got)
	}
}

func TestOutputIsBounded(t *testing.T) {
	got := run(t, proc.Cmd{Argv: []string{"seq", "1000000"}, MaxOutput: 100})
	if !got.Truncated || len(got.Stdout) > 200 || !strings.HasPrefix(got.Stdout, "1\n2\n") ||
		!strings.HasSuffix(got.Stdout, "\n1000000\n") {
		t.Errorf("got %+v", got)
	}
}

func TestATimeoutIsAResult(t *testing.T) {
	got := run(t, proc.Cmd{Argv: []string{"sleep", "600"}, Timeout: 20 * time.Millisecond})
	if !got.TimedOut || got.ExitCode != -1 {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingEndsTheGroupAndKeepsTheOutput(t *testing.T) {
	fifo := t.TempDir() + "/fifo"
	run(t, proc.Cmd{Argv: []string{"mkfifo", fifo}})
	ctx, cancel := context.WithCancel(t.Context())
	childGone := make(chan error)
	go func() {
		held, err := os.Open(fifo) // returns once the child has it open
		cancel()
		if err == nil {
			_, err = io.Copy(io.Discard, held)
			_ = held.Close()
		}
		childGone <- err
	}()
	got, err := proc.Run(ctx, &sdk.Session{},
		proc.Cmd{Argv: []string{"sh", "-c", `trap '' TERM; echo so far; sleep 600 >"$0" & wait`, fifo}})
	if !errors.Is(err, context.Canceled) || got.Stdout != "so far\n" || got.TimedOut {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := <-childGone; err != nil {
		t.Error(err)
	}
}

func TestWhatCannotStartHasACode(t *testing.T) {
	for code, argv := range map[string][]string{
		sdk.CodeProgramNotFound: {"absent-program"},
		sdk.CodeInvalidArgument: {"echo", "a\x00"},
	} {
		_, err := proc.Run(t.Context(), &sdk.Session{}, proc.Cmd{Argv: argv})
		if err == nil || sdk.AsError(err).Code != code {
			t.Errorf("%q: want %s, got %v", argv, code, err)
		}
	}
}
