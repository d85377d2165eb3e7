package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

func ExampleStart() {
	ctx, stop := context.WithCancel(context.Background())
	child, err := proc.Start(ctx, &sdk.Session{}, proc.Cmd{Argv: []string{"cat"}})
	if err != nil {
		panic(err)
	}
	defer func() { _ = child.Stdout.Close() }()
	fmt.Fprintln(child.Stdin, "ping")
	answer, _ := bufio.NewReader(child.Stdout).ReadString('\n')
	stop()
	_, err = child.Wait()
	fmt.Print(answer, errors.Is(err, context.Canceled))
	// Output:
	// ping
	// true
}

func TestAChildOutlastsTheSessionsTimeoutAndTakesItsGroupWithIt(t *testing.T) {
	cmd := proc.Cmd{Argv: []string{"sh", "-c", "sleep 600 2>&- & sleep 0.1; echo out; echo err >&2; exit 3"}}
	child, err := proc.Start(t.Context(), &sdk.Session{Timeout: time.Millisecond}, cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Stdout.Close() }()
	if got, err := child.Wait(); err != nil || got.ExitCode != 3 || got.Stderr != "err\n" {
		t.Errorf("got %+v, %v", got, err)
	}
	// The pipe ends only when the sleep that holds it has gone.
	if out, err := io.ReadAll(child.Stdout); err != nil || string(out) != "out\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAVariableThatIsSetToItsOwnValueReachesAConfinedProgram(t *testing.T) {
	t.Setenv("SAME", "1")
	cmd := proc.Cmd{Argv: []string{"true"}, Env: proc.Environ(nil, "SAME=1")}
	got, err := proc.Run(t.Context(), isolated(sdk.Exec, "sh", "-c", "echo $LDS_SET_SAME"), cmd)
	if err != nil || got.Stdout != "1\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}
