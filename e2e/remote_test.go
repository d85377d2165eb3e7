package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/sdktest"
)

// connect returns a client with a token of `lds auth token`, in a session.
func connect(t *testing.T, w *rig.World, r *rig.Remote, flags ...string) *rig.Caller {
	c := r.Caller(w.Run(w.Host, append([]string{"auth", "token"}, flags...)...))
	equal(t, "status of initialize", c.Open().Status, http.StatusOK)
	return c
}

func remoteEcho(w *rig.World, c *rig.Caller) (got echoed) {
	result, err := c.CallTool("probe_echo", nil)
	w.Must(err)
	w.Must(json.Unmarshal(result.Structured, &got))
	return got
}

func TestAnOAuthClientIsOneOwner(t *testing.T) {
	w := probeWorld(t)
	w.Write(map[string]string{"sub/file": ""})
	other := project(t, w, "other")
	w.Config("allowed_roots = ['" + other + "']")
	r := w.ServeHTTP()
	first, second := connect(t, w, r), connect(t, w, r, "--name", "second")
	owner := remoteEcho(w, first).Owner

	refused, err := first.CallTool("session_start", rig.Args{"root": other})
	w.Must(err)
	equal(t, "leaving the pinned root", refused.Code(), "approval_needed")
	_, err = first.CallTool("session_start", rig.Args{"root": "sub"})
	w.Must(err)
	first.Open()
	got := remoteEcho(w, first)
	equal(t, "root and owner in a new MCP session", got.Root+got.Owner, filepath.Join(w.Dir, "sub")+owner)
	if got := remoteEcho(w, second); got.Root != w.Dir || got.Owner == owner {
		t.Errorf("the second client has %+v", got)
	}

	reader := connect(t, w, r, "--read-only")
	equal(t, "owner of its read-only token", remoteEcho(w, reader).Owner, owner)
	if _, err := reader.CallTool("probe_shell", rig.Args{"script": "true"}); err == nil {
		t.Error("a read-only token ran a program")
	}
	reader.Header.Set("Mcp-Session-Id", first.Header.Get("Mcp-Session-Id"))
	equal(t, "status in another grant's session", reader.Post(ping).Status, http.StatusNotFound)
}

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestRevokingEndsCallsAndFreesClaims(t *testing.T) {
	w := probeWorld(t)
	c := connect(t, w, w.ServeHTTP())
	owner, state := remoteEcho(w, c).Owner, filepath.Join(w.Home, ".local/state/lds")
	go func() { _, _ = c.CallTool("probe_shell", rig.Args{"script": sleeper}) }()
	pid := awaitSleeper(t, w)
	equal(t, "live", claims.Live(state, owner), true)
	sdktest.Contains(t, w.Run(w.Host, "auth", "list"), "local-cli  full", owner)

	sdktest.Contains(t, w.LDS("auth", "revoke", "absent").Stderr, `no client has the id "absent"`)
	w.Run(w.Host, "auth", "revoke", "local-cli")
	equal(t, "status", c.Post(ping).Status, http.StatusUnauthorized)
	rig.AwaitExit(t, pid)
	sdktest.Eventually(t, "the claims to be free", func() bool { return !claims.Live(state, owner) })
}

func TestHostAndOriginAreChecked(t *testing.T) {
	w := probeWorld(t)
	r := w.ServeHTTP("--public-url", "https://Tunnel.example/mcp", "--origin", "https://app.example")
	token := w.Run(w.Host, "auth", "token")
	for header, want := range map[string]int{
		"Host: tunnel.example":          http.StatusOK,
		"Host: localhost:" + r.Port:     http.StatusOK,
		"Host: other.example":           http.StatusForbidden,
		"Origin: https://app.example":   http.StatusOK,
		"Origin: https://other.example": http.StatusForbidden,
		"Origin: null":                  http.StatusForbidden,
		"Authorization: Bearer made-up": http.StatusUnauthorized,
	} {
		c := r.Caller(token)
		name, value, _ := strings.Cut(header, ": ")
		c.Header.Set(name, value)
		reply := c.Open()
		equal(t, header, reply.Status, want)
		if want == http.StatusUnauthorized {
			sdktest.Contains(t, reply.Header.Get("WWW-Authenticate"),
				"https://tunnel.example/.well-known/oauth-protected-resource/mcp")
		}
	}
}

func TestBodiesAndSessionsAreCapped(t *testing.T) {
	w := probeWorld(t)
	r := w.ServeHTTP()
	idle, busy, connector := connect(t, w, r), connect(t, w, r), connect(t, w, r)
	for range 70 {
		connector.Open()
		equal(t, "a session in use", busy.Post(ping).Status, http.StatusOK)
	}
	sdktest.Eventually(t, "the idle session to go", func() bool { return idle.Post(ping).Status == http.StatusNotFound })
	equal(t, "a body of 16 MiB", busy.Post(strings.Repeat(" ", 16<<20)+ping).Status, http.StatusRequestEntityTooLarge)
}

func TestSIGTERMLetsCallsFinish(t *testing.T) {
	w := probeWorld(t)
	r := w.ServeHTTP()
	c := connect(t, w, r)
	notices, err := http.NewRequest(http.MethodGet, r.URL, nil)
	w.Must(err)
	notices.Header = c.Header
	stream, err := http.DefaultClient.Do(notices)
	w.Must(err)
	defer func() { _ = stream.Body.Close() }()

	stopped := make(chan error)
	go func() {
		awaitFile(t, w, "begun")
		go func() { stopped <- r.Stop() }()
		sdktest.Eventually(t, "the port to close", func() bool { return r.Caller("").Post(ping).Status == 0 })
		w.Write(map[string]string{"go": ""})
	}()
	result, err := c.CallTool("probe_shell",
		rig.Args{"script": "touch begun; until [ -e go ]; do sleep 0.05; done; echo finished"})
	w.Must(err)
	equal(t, "result", result.Text(), "finished\n")
	w.Must(<-stopped)
}

func TestServeRefusesWhatWouldLeakTheApprovalCode(t *testing.T) {
	w := probeWorld(t)
	sdktest.Contains(t, w.In(w.Home).LDS("serve", "--port", "0").Stderr, "too wide")
	sdktest.Contains(t, w.LDS("serve", "--port", "0", w.Home).Stderr, "lies in the root")
	sdktest.Contains(t, w.LDS("serve", "--port", "0", "--public-url", "http://tunnel.example").Stderr, "must be https")

	path := filepath.Join(w.Home, "elsewhere.json")
	w.Setenv("LOCALMCP_OAUTH_STATE", path)
	w.Setenv("LOCALMCP_APPROVAL_CODE", "chosen")
	r := w.ServeHTTP()
	equal(t, "approval code", r.ApprovalCode, "chosen")
	result, err := connect(t, w, r).CallTool("probe_shell", rig.Args{"script": "echo ${LOCALMCP_APPROVAL_CODE-unset}"})
	w.Must(err)
	equal(t, "what a program sees of it", result.Text(), "unset\n")
	info, err := os.Stat(path)
	w.Must(err)
	equal(t, "mode", info.Mode().Perm(), 0o600)
}
