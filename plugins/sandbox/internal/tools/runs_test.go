package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/plugins/sandbox/internal/undo/journal"
	"github.com/lds/lds/plugins/sandbox/internal/undo/listen"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

func TestMain(m *testing.M) {
	listen.Main() // the test's binary is the listener too
	os.Exit(m.Run())
}

// listening says which way the test in progress records its runs.
var listening bool

// bothWays runs a test with runs that are compared, and with runs that are listened to.
func bothWays(t *testing.T, test func(t *testing.T)) {
	t.Run("compared", test)
	t.Run("listened", func(t *testing.T) {
		listened(t)
		test(t)
	})
}

// listened makes the test's runs be listened to.
func listened(t *testing.T) {
	if !listen.Available() {
		t.Skip("no listener can be installed here")
	}
	listening = true
	t.Cleanup(func() { listening = false })
}

// newRepo returns a strict host in a repository with content committed.
func newRepo(t *testing.T, content fileSet) *sdktest.Host {
	h := newHost(t, nil)
	sdktest.InitRepo(t, h.Root(), content)
	backdate(h)
	return h
}

// backdate makes the files that exist now older than the agent.
func backdate(h *sdktest.Host) { h.Wire.OwnerStartedNs = time.Now().UnixNano() }

// A shell is a run of sh, as another plugin would make it, that is given one command at a time.
type shell struct {
	t       *testing.T
	h       *sdktest.Host
	id      string
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *bufio.Reader
	stderr  bytes.Buffer
}

func startShell(t *testing.T, h *sdktest.Host, what sdk.Run) *shell {
	t.Helper()
	what.ProgramsOnly, what.Dir = listening, cmp.Or(what.Dir, h.Root())
	recording, err := record.Recorder{}.Begin(t.Context(), h.Session(), "shell", nil, what)
	sdktest.Must(t, err)
	argv := append(recording.Wrapper, "sh")
	s := &shell{t: t, h: h, id: recording.ID, cmd: exec.Command(argv[0], argv[1:]...)}
	s.cmd.Dir, s.cmd.Stderr = what.Dir, &s.stderr
	s.input, err = s.cmd.StdinPipe()
	sdktest.Must(t, err)
	stdout, err := s.cmd.StdoutPipe()
	sdktest.Must(t, err)
	s.replies = bufio.NewReader(stdout)
	sdktest.Must(t, s.cmd.Start())
	t.Cleanup(func() { _, _ = s.input.Close(), s.cmd.Wait() })
	return s
}

// endRun ends a run under a context from the sdk, and waits for the tidying that follows.
func endRun(t *testing.T, h *sdktest.Host, id string) (changes sdk.Changes, err error) {
	end := sdk.Handle(func(ctx context.Context, _ *sdk.Session, _ struct{}) (string, error) {
		changes, err = record.Recorder{}.End(ctx, h.Session(), id)
		return "", nil
	})
	server := hosting.NewServer(sdk.Plugin{Tools: []sdk.Tool{{Name: "end", Handler: end}}}, hclog.NewNullLogger())
	result, callErr := hosting.CallLocal(t.Context(), server, &pluginv1.CallRequest{Session: h.Wire, Tool: "end"}, nil)
	sdktest.Must(t, errors.Join(callErr, server.Shutdown(t.Context())))
	sdktest.Equal(t, result.GetError().GetMessage(), "")
	return changes, err
}

// do runs script, and returns what it printed.
func (s *shell) do(script string) string {
	s.t.Helper()
	fmt.Fprintf(s.input, "{ %s\n} </dev/null; printf '\\0'\n", script)
	printed, err := s.replies.ReadString(0)
	if err != nil {
		s.t.Fatalf("%s: %v: %s", script, err, &s.stderr)
	}
	return strings.TrimSuffix(printed, "\x00")
}

// settle waits until the listeners have noted the outcome of every change so far.
func (s *shell) settle() {
	s.t.Helper()
	isPending := func(r journal.Record) bool { return r.Kind == journal.Changed && r.Until == 0 }
	sdktest.Eventually(s.t, "the changes to be noted", func() bool {
		run, err := journal.Open(filepath.Join(journal.Home(s.h.Session().StateDir), s.id))
		if err != nil {
			return true
		}
		records, _ := run.Records()
		return !slices.ContainsFunc(records, isPending)
	})
}

type ran struct {
	sdk.Changes
	Stdout, Stderr string
}

func (s *shell) end() (done ran) {
	s.t.Helper()
	_, _ = s.input.Close(), s.cmd.Wait()
	if s.id != "" {
		var err error
		done.Changes, err = endRun(s.t, s.h, s.id)
		sdktest.Must(s.t, err)
	}
	done.Stderr = s.stderr.String()
	return done
}

// sh runs script in the root, as one step.
func sh(t *testing.T, h *sdktest.Host, script string) ran {
	t.Helper()
	s := startShell(t, h, sdk.Run{Summary: script})
	printed := s.do(script)
	done := s.end()
	done.Stdout = printed
	return done
}

// workFiles is allFiles without the top's git folder.
func workFiles(t *testing.T, h *sdktest.Host) []string {
	return slices.DeleteFunc(allFiles(t, h), func(line string) bool {
		return strings.HasPrefix(line, "/.git/") || strings.HasPrefix(line, "/.git ")
	})
}

// wholeStep returns the arguments that roll back all of a run. The changes of a compared one must be named.
func wholeStep(id string) args {
	if listening {
		return args{"snapshot_id": id}
	}
	return args{"snapshot_id": id, "paths": []string{"."}}
}

func rollBackWhole(h *sdktest.Host, id string) rollbackResult {
	return sdktest.Get[rollbackResult](h, "sandbox_rollback", wholeStep(id))
}

// undoWhole is wholeStep for `lds undo`.
func undoWhole(t *testing.T, h *sdktest.Host, arguments ...string) string {
	t.Helper()
	if !listening {
		arguments = append(arguments, h.Root())
	}
	return undoOK(t, h, arguments...)
}

// stateSize returns the size of the state folder's files, without the room that is held in reserve.
func stateSize(t *testing.T, h *sdktest.Host) (size int64) {
	sdktest.Must(t, filepath.Walk(h.Session().StateDir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Name() != "reserve" {
			size += info.Size()
		}
		return err
	}))
	return size
}

// onSmallDisk reports whether the test runs without root's rights, and with its
// folders on a disk of 24 MB. If not, it runs the test again so.
func onSmallDisk(t *testing.T) bool {
	const marker = "LDS_TEST_SMALL_DISK"
	if os.Getenv(marker) != "" {
		return true
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a test make a disk")
	}
	sdktest.Need(t, "bwrap")
	dir := sdktest.TempDir(t)
	cmd := exec.Command("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--cap-drop", "ALL",
		"--size", fmt.Sprint(24<<20), "--tmpfs", dir, os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1", "TMPDIR="+dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}
