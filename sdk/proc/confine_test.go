package proc_test

import (
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
)

func isolated(effect sdk.Effect, wrapper ...string) *sdk.Session {
	return &sdk.Session{Settings: sdk.Settings{Isolated: true}, Effect: effect, Wrapper: wrapper}
}

func TestOnlyExecToolsAreWrapped(t *testing.T) {
	for _, c := range []struct {
		effect     sdk.Effect
		unconfined bool
		want       string
	}{
		{sdk.Exec, false, "1 --name=build -- echo hello\n"},
		{sdk.Exec, true, "hello\n"},
		{sdk.Write, false, "hello\n"},
	} {
		cmd := proc.Cmd{
			Argv:       []string{"echo", "hello"},
			Env:        proc.Environ(nil, "ADDED=1"),
			Name:       "build",
			Unconfined: c.unconfined,
		}
		s := isolated(c.effect, "sh", "-c", `echo $ADDED$LDS_SET_ADDED "$@"`, "wrapper")
		if got, err := proc.Run(t.Context(), s, cmd); err != nil || got.Stdout != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestNothingRunsWithoutAWorkingWrapper(t *testing.T) {
	refusing := []string{"sh", "-c", "echo noise >&2; echo isolation_unavailable: no backend >&2; exit 125"}
	for _, wrapper := range [][]string{nil, refusing} {
		got, err := proc.Run(t.Context(), isolated(sdk.Exec, wrapper...), proc.Cmd{Argv: []string{"true"}, MaxOutput: 1})
		if got != nil || err == nil || sdk.AsError(err).Code != sdk.CodeIsolationUnavailable {
			t.Errorf("%q: got %+v, %v", wrapper, got, err)
		}
	}
}
