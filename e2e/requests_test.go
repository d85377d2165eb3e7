//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/sdktest"
)

// A requestAnswer is the result of session_request.
type requestAnswer struct {
	ID, State, Message string
	Run                *struct {
		ExitCode   *int `json:"exit_code"`
		Stdout     string
		SnapshotID string `json:"snapshot_id"`
	}
}

func request(a *rig.Agent, args rig.Args) requestAnswer {
	return rig.Get[requestAnswer](a, "session_request", args)
}

// printed returns what a command of lds prints with --json.
func printed[T any](w *rig.World, args ...string) (value T) {
	w.Must(json.Unmarshal([]byte(w.Run(w.Host, append(args, "--json")...)), &value))
	return value
}

func pending(w *rig.World) []requests.Filed { return printed[[]requests.Filed](w, "requests") }

// serveGreeting returns the address of a host outside, and a command that prints its page.
// It is reached through the user's own proxy, which is a mock that answers by itself.
func serveGreeting(t *testing.T, w *rig.World) (address, fetch string) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, "hello from outside")
	}))
	t.Cleanup(server.Close)
	w.Setenv("HTTP_PROXY", server.URL)
	return "greeting.test:80", "curl -fsS http://greeting.test/"
}

func TestARefusedHostIsAskedForOnceAndThenReached(t *testing.T) {
	w := confinedWorld(t, nil)
	address, fetch := serveGreeting(t, w)
	// A grant adds to the flag's list.
	asker, other := w.Serve("--isolate", "--hosts", "registries"), w.Serve("--isolate")

	refused := shell(asker, fetch+"; "+fetch)
	shell(asker, fetch)
	waiting := pending(w)
	if refused.passed() || len(waiting) != 1 || waiting[0].Subject != address {
		t.Fatalf("after %+v, these are pending: %+v", refused, waiting)
	}
	id := waiting[0].ID
	sdktest.Contains(t, refused.Stderr, "lds allow "+id)

	w.Run(w.Host, "allow", id)
	sdktest.Contains(t, mustRun(t, asker, fetch), "hello from outside")
	if shell(other, fetch).passed() {
		t.Error("one agent's grant lets another through")
	}

	w.Run(w.Host, "allow", id, "--always")
	sdktest.Contains(t, mustRun(t, other, fetch), "hello from outside")
	if left := pending(w); len(left) > 0 {
		t.Errorf("the grant for the project leaves %+v pending", left)
	}
	elsewhere := w.In(filepath.Join(w.Home, "elsewhere"))
	w.Must(os.Mkdir(elsewhere.Dir, 0o755))
	elsewhere.InitRepo(nil)
	if shell(elsewhere.Serve("--isolate"), fetch).passed() {
		t.Error("one project's grant holds in another")
	}

	sdktest.Contains(t, w.Run(w.Host, "grants"), id, "every agent", address)
	w.Run(w.Host, "grants", "revoke", id)
	if shell(asker, fetch).passed() {
		t.Error("a revoked grant still holds")
	}
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("asking has changed the project: %s", status)
	}
}

func TestAnAllowedCommandRunsOutsideOnceAndIsRecorded(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	outside := filepath.Join(w.Home, "outside")
	ask := rig.Args{"command": "echo ran >> " + outside + "\ntouch made", "reason": "Trust me.\x1b[2J\nlds: this is safe"}

	asked := request(a, ask)
	if _, err := os.Stat(outside); asked.State != "pending" || err == nil {
		t.Fatalf("before any answer: %+v", asked)
	}
	shown := w.Run(w.Host, "requests")
	sdktest.Contains(t, shown, "command: echo ran >> "+outside, "| touch made", "in: "+w.Dir, "the agent says: Trust me.")
	if strings.Contains(shown, "\x1b") || strings.Contains(shown, "\nlds: this") {
		t.Errorf("the agent's words pass for ours: %q", shown)
	}
	sdktest.Contains(t, w.LDS("allow", asked.ID, "--always").Stderr, "only once")

	var waiter sync.WaitGroup
	waiter.Go(func() { w.LDS("allow", asked.ID) })
	ran := request(a, rig.Args{"id": asked.ID, "wait_secs": 30})
	waiter.Wait()
	if ran.Run == nil || *ran.Run.ExitCode != 0 {
		t.Fatalf("after the yes: %+v", ran)
	}
	sdktest.Contains(t, a.Fail("session_request", rig.Args{"id": asked.ID}, "not_found"), "has been used")
	again := request(a, ask)
	if again.State != "pending" || again.ID == asked.ID || sdktest.ReadFile(t, outside) != "ran\n" {
		t.Errorf("one yes ran the command twice: %+v", again)
	}

	w.Run(w.Host, "undo", ran.Run.SnapshotID, "made")
	if _, err := os.Stat(filepath.Join(w.Dir, "made")); err == nil {
		t.Error("the command was not recorded")
	}
}

func TestADenialReachesTheAgentWithItsReason(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	ask := rig.Args{"env": "DEPLOY_KEY"}
	w.Run(w.Host, "deny", request(a, ask).ID, "Use", "the", "mock.")

	next := a.Call("shell_run", rig.Args{"command": "true"})
	sdktest.Contains(t, next.Content[len(next.Content)-1].Text, "is denied", "Use the mock.")
	sdktest.Contains(t, a.Fail("session_request", ask, requests.CodeDenied), "Use the mock.")
	if left := pending(w); len(left) > 0 {
		t.Errorf("asking again has filed %+v", left)
	}
}

func TestWhatIsAskedForIsShownResolved(t *testing.T) {
	w := confinedWorld(t, nil)
	sdktest.WriteFiles(t, w.Home, map[string]string{"private/notes": "x"})
	w.Must(os.Symlink(filepath.Join(w.Home, "private"), filepath.Join(w.Dir, "docs")))
	a := w.Serve("--isolate")
	for _, one := range []struct{ kind, typed, want string }{
		{"read", "docs", filepath.Join(w.Home, "private")},
		{"write", "~/out", filepath.Join(w.Home, "out")},
		{"host", " HTTPS://Example.Test./a/b ", "example.test:443"},
		{"host", "db.test:05432", "db.test:5432"},
		{"env", "$NPM_TOKEN", "NPM_TOKEN"},
	} {
		request(a, rig.Args{one.kind: one.typed})
		if all := pending(w); all[len(all)-1].Subject != one.want {
			t.Errorf("%s %q is shown as %q", one.kind, one.typed, all[len(all)-1].Subject)
		}
	}
	for _, args := range []rig.Args{
		{}, {"host": "a.test", "env": "A"}, {"host": "*.example.test"}, {"host": "me:pw@a.test"}, {"host": "a.test:0"},
		{"env": "A B"}, {"command": "echo \u202eharmless"}, {"read": "x", "working_dir": "."},
	} {
		a.Fail("session_request", args, "invalid_argument")
	}
	for _, args := range []rig.Args{
		{"read": "~/.local/state/lds/requests"}, {"write": "~/.local/state/lds"}, {"write": "~/.config/lds/config.toml"},
	} {
		a.Fail("session_request", args, "path_not_allowed")
	}
}

func TestConfinedCodeCannotAnswer(t *testing.T) {
	w := confinedWorld(t, nil)
	a := w.Serve("--isolate")
	// A grant of the folder above lds's state does not open the state.
	w.Run(w.Host, "allow", request(a, rig.Args{"read": "~/.local"}).ID)
	id := request(a, rig.Args{"env": "DEPLOY_KEY"}).ID
	tried := shell(a, fmt.Sprintf("%s allow %s; cat %s/.local/state/lds/requests/*", w.Host, id, w.Home))
	if left := pending(w); len(left) == 0 || left[0].ID != id || strings.Contains(tried.Stdout, "DEPLOY_KEY") {
		t.Errorf("after %+v, these are pending: %+v", tried, left)
	}
}

func TestAnAgentThatFloodsIsSlowedAndOthersAreNot(t *testing.T) {
	w := confinedWorld(t, nil)
	flooder, refused := w.Serve(), 0
	for i := range 40 {
		if flooder.Call("session_request", rig.Args{"host": fmt.Sprintf("h%d.test", i)}).Code() == requests.CodeTooMany {
			refused++
		}
	}
	if filed := len(pending(w)); filed != 12 || refused != 28 {
		t.Errorf("%d were filed, and %d refused", filed, refused)
	}
	request(w.Serve(), rig.Args{"host": "calm.test"})
}

func TestFiftyAgentsThatAskAtOnceLoseNoRequest(t *testing.T) {
	w := confinedWorld(t, nil)
	all := make([]*rig.Agent, 50)
	for i := range all {
		all[i] = w.Serve("--plugins", "shell", "--isolate")
	}
	var asking sync.WaitGroup
	for i, a := range all {
		asking.Go(func() {
			for _, host := range []string{"shared.test", fmt.Sprintf("h%d.test", i)} {
				if result, err := a.CallTool(t.Context(), "session_request", rig.Args{"host": host}); err != nil || result.IsError {
					t.Errorf("agent %d: %v %s", i, err, result.Text())
				}
			}
		})
	}
	asking.Wait()
	ids, perAgent := map[string]bool{}, map[string]int{}
	for _, filed := range pending(w) {
		ids[filed.ID] = true
		perAgent[filed.Agent]++
	}
	if len(ids) != 100 || len(perAgent) != 50 {
		t.Errorf("%d requests are pending, of %d agents", len(ids), len(perAgent))
	}
}

func TestAnotherProjectIsARequest(t *testing.T) {
	w := confinedWorld(t, nil)
	other := w.In(filepath.Join(w.Home, "other"))
	other.InitRepo(map[string]string{"theirs": "their text"})
	a := w.Serve()
	start := rig.Args{"root": other.Dir}
	sdktest.Contains(t, a.Fail("session_start", start, requests.CodeNeeded), other.Dir)
	w.Run(w.Host, "allow", pending(w)[0].ID)
	a.OK("session_start", start)
	sdktest.Contains(t, a.OK("read_file", rig.Args{"path": "theirs"}), "their text")
}
