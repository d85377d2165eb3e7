package rig

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/sdk/sdktest"
)

// Args are the arguments of a call.
type Args = client.Args

// An Agent is an MCP client with a server of its own, which ends with the test.
type Agent struct {
	*client.Client
	t   testing.TB
	log string
}

// Serve starts lds on stdio with the given flags.
func (w *World) Serve(flags ...string) *Agent {
	w.t.Helper()
	return w.Connect(w.Host, flags...)
}

// Connect starts any MCP server on stdio.
func (w *World) Connect(program string, args ...string) *Agent {
	w.t.Helper()
	log, err := os.CreateTemp(filepath.Dir(w.Home), "stderr")
	w.Must(err)
	defer func() { _ = log.Close() }()
	a := &Agent{t: w.t, log: log.Name()}
	cmd := w.Command(program, args...)
	cmd.Stderr = log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if a.Client, err = client.Start(w.t.Context(), cmd); err != nil {
		w.t.Fatalf("starting %s: %v\n%s", program, err, a.Log())
	}
	w.t.Cleanup(func() {
		_ = a.Close()
		log := a.Log()
		if w.t.Failed() {
			w.t.Logf("stderr of %s:\n%s", program, log[max(0, len(log)-4000):])
		}
	})
	return a
}

// Log returns what the server has written to standard error.
func (a *Agent) Log() string { return sdktest.ReadFile(a.t, a.log) }

// Tools returns the names in tools/list.
func (a *Agent) Tools() (names []string) {
	a.t.Helper()
	tools, err := a.ListTools(a.t.Context())
	if err != nil {
		a.t.Fatal(err)
	}
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

// Call calls a tool, and ends the test unless there is a result, good or bad.
func (a *Agent) Call(tool string, args Args) client.Result {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), tool, args)
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// OK calls a tool that must succeed, and returns its text.
func (a *Agent) OK(tool string, args Args) string {
	a.t.Helper()
	return a.Fail(tool, args, "")
}

// Fail calls a tool that must fail with the given code, and returns its text.
func (a *Agent) Fail(tool string, args Args, code string) string {
	a.t.Helper()
	result := a.Call(tool, args)
	if result.Code() != code {
		a.t.Fatalf("%s %.300v: want the code %q, got %q: %.2000s", tool, args, code, result.Code(), result.Text())
	}
	return result.Text()
}

// Get calls a tool that must succeed, and returns its result as a T.
func Get[T any](a *Agent, tool string, args Args) (out T) {
	a.t.Helper()
	if text := a.OK(tool, args); json.Unmarshal([]byte(text), &out) != nil {
		a.t.Fatalf("%s: %.1000s is no %T", tool, text, out)
	}
	return out
}

// Plugin returns the process id of a plugin, which must be running.
func (a *Agent) Plugin(name string) int {
	a.t.Helper()
	pid, err := a.PluginPID(name)
	if err != nil {
		a.t.Fatal(err)
	}
	return pid
}

// KillPlugin ends a plugin with SIGKILL, and waits until it has gone.
func (a *Agent) KillPlugin(name string) {
	a.t.Helper()
	pid := a.Plugin(name)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		a.t.Fatal(err)
	}
	AwaitExit(a.t, pid)
}

// AwaitExit waits until a process has ended.
func AwaitExit(t testing.TB, pid int) {
	t.Helper()
	sdktest.Eventually(t, "a process to end", func() bool {
		family, err := client.Family(pid)
		return err == nil && len(family) == 0
	})
}

// A Sleeper is a command that sleeps for ten minutes. Its text is unlike any other's, so a
// test can find its process even where confinement gives that another id.
type Sleeper string

// NewSleeper returns a Sleeper.
func NewSleeper() Sleeper { return Sleeper(fmt.Sprintf("sleep 600.%d", rand.Uint32())) }

// Running reports whether a process runs the command.
func (s Sleeper) Running() bool { return exec.Command("pgrep", "-xf", string(s)).Run() == nil }

// AwaitStart waits until a process runs the command.
func (s Sleeper) AwaitStart(t testing.TB) {
	t.Helper()
	sdktest.Eventually(t, string(s)+" to start", s.Running)
}

// AwaitEnd waits until none does.
func (s Sleeper) AwaitEnd(t testing.TB) {
	t.Helper()
	sdktest.Eventually(t, string(s)+" to end", func() bool { return !s.Running() })
}
