// Package rig gives a test a user's machine in miniature, and lds to run in it.
// It leaves the test's own environment alone, so tests can be parallel.
package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

// A World is a scratch home and a folder to work in. A test may change the
// fields; they apply to the programs that it starts afterwards.
type World struct {
	// Home is the user's home, and Dir the working directory, empty at first.
	Home, Dir string
	// Host is the lds binary. The one in bin/ has every plugin beside it.
	Host string
	Env  []string

	t testing.TB
}

// New returns a World whose user has an identity in git, and nothing else.
func New(t testing.TB) *World {
	t.Helper()
	base := sdktest.TempDir(t)
	w := &World{t: t, Home: filepath.Join(base, "home"), Dir: filepath.Join(base, "project"), Host: Bin("lds")}
	w.Env = Environ(w.Home)
	sdktest.WriteFiles(t, w.Home, map[string]string{".gitconfig": sdktest.GitConfig})
	w.Must(os.Mkdir(w.Dir, 0o755))
	return w
}

// In returns the same World with another working directory.
func (w *World) In(dir string) *World {
	other := *w
	other.Dir = dir
	return &other
}

// Must ends the test if err is not nil.
func (w *World) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// Setenv sets a variable.
func (w *World) Setenv(name, value string) {
	w.Env = append(w.Env[:len(w.Env):len(w.Env)], name+"="+value)
}

// Config sets the text of the user's config.toml.
func (w *World) Config(text string) {
	w.t.Helper()
	sdktest.WriteFiles(w.t, w.Home, map[string]string{".config/lds/config.toml": text})
}

// Write writes files in Dir, as [sdktest.WriteFiles] does.
func (w *World) Write(files map[string]string) {
	w.t.Helper()
	sdktest.WriteFiles(w.t, w.Dir, files)
}

// InitRepo makes Dir a git repository, with files as the first commit on main.
func (w *World) InitRepo(files map[string]string) {
	w.t.Helper()
	w.Write(files)
	w.Git("init", "-q", "-b", "main")
	w.Git("add", "-A")
	w.Git("commit", "-q", "--allow-empty", "-m", "First commit")
}

// Command returns a command that runs in the World. It is killed when the test ends.
func (w *World) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	return cmd
}

// An Output is what came of running a program.
type Output struct {
	Stdout, Stderr string
	Exit           int
}

// Try runs a command to its end, whatever its exit status.
func (w *World) Try(cmd *exec.Cmd) Output {
	w.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

// Run runs a program that must succeed, and returns its standard output
// without the last newline.
func (w *World) Run(program string, args ...string) string {
	w.t.Helper()
	out := w.Try(w.Command(program, args...))
	if out.Exit != 0 {
		w.t.Fatalf("%s %s: exit status %d\n%s%s", program, strings.Join(args, " "), out.Exit, out.Stdout, out.Stderr)
	}
	return strings.TrimSuffix(out.Stdout, "\n")
}

// Git is Run for git.
func (w *World) Git(args ...string) string {
	w.t.Helper()
	return w.Run("git", args...)
}

// LDS is Try for lds.
func (w *World) LDS(args ...string) Output {
	w.t.Helper()
	return w.Try(w.Command(w.Host, args...))
}

// SocketDir returns a new scratch folder. Unlike the World's own, its path is short enough for a socket.
func (w *World) SocketDir() string {
	dir, err := os.MkdirTemp("", "s")
	w.Must(err)
	w.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
