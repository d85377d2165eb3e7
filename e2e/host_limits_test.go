package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

// largeRead is a request whose reply has about 20 bytes for each of count.
func largeRead(id, count int) string {
	const params = `{"name":"probe_echo","arguments":{"text":"0123456789","count":%d}}`
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":`+params+"}\n", id, count)
}

func callsLogged(w *rig.World) int { return strings.Count(w.LDS("log", "-n", "0").Stdout, "\n") }

// awaitStandstill waits until calls have been logged and no more are, and returns their number.
func awaitStandstill(t *testing.T, w *rig.World) (calls int) {
	same := 0
	sdktest.Eventually(t, "the calls to stop", func() bool {
		if now := callsLogged(w); now == calls && now > 0 {
			same++
		} else {
			calls, same = now, 0
		}
		return same == 20
	})
	return calls
}

func TestUnreadRepliesHoldRequestsBack(t *testing.T) {
	w := probeWorld(t)
	// A call that takes a second makes room for another, so the calls must be quick on a slow machine too.
	const requests = 1000
	host := w.Command(w.Host)
	lines := []string{initialize}
	for id := range requests {
		lines = append(lines, largeRead(id+2, 500))
	}
	input := strings.Join(lines, "")
	host.Stdin = strings.NewReader(input)
	replies, err := host.StdoutPipe()
	w.Must(err)
	w.Must(host.Start())
	if served := awaitStandstill(t, w); served > requests/2 {
		t.Errorf("%d of %d requests were served while no reply was read", served, requests)
	}
	all, err := io.ReadAll(replies)
	w.Must(err)
	w.Must(host.Wait())
	equal(t, "replies, once the client reads", strings.Count(string(all), "\n"), requests+1)
}

func TestServeStopsThoughAClientReadsNothing(t *testing.T) {
	w := probeWorld(t)
	w.Config("max_output = 16000000")
	r := w.ServeHTTP()
	c := connect(t, w, r)
	conn, err := net.Dial("tcp", "127.0.0.1:"+r.Port)
	w.Must(err)
	defer func() { _ = conn.Close() }()
	body := largeRead(1, 800000)
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nContent-Length: %d\r\n", r.Port, len(body))
	w.Must(c.Header.Write(conn))
	fmt.Fprint(conn, "\r\n", body)
	_, err = conn.Read(make([]byte, 1))
	w.Must(err)
	stopped := make(chan error, 1)
	go func() { stopped <- r.Stop() }()
	sdktest.Eventually(t, "lds serve to stop", func() bool { return len(stopped) == 1 })
	w.Must(<-stopped)
}

func TestACallOfAKilledHostIsLoggedOnceAsUnfinished(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	a.OK("probe_shell", rig.Args{"script": "true"})
	startScript(t, a, sleeper)
	awaitSleeper(t, w)
	statuses := func() (all string) {
		for line := range strings.Lines(w.LDS("log", "--json").Stdout) {
			var record struct{ Status string }
			w.Must(json.Unmarshal([]byte(line), &record))
			all += record.Status + " "
		}
		return all
	}
	equal(t, "while it runs", statuses(), "ok unfinished ")
	a.Kill()
	equal(t, "after the kill", statuses(), "ok unfinished ")
	equal(t, "at a second look", statuses(), "ok unfinished ")
}

func TestAPluginThatLacksASettingCostsOnlyItself(t *testing.T) {
	w := probeWorld(t)
	putPlugin(w, "hello", fixture(t, "hello"))
	w.Config("[probe]\nextra = 'broken'")
	equal(t, "another plugin's tool", w.Run(w.Host, "call", "hello_greet"), "Hello, world!")
	const reason = "config.toml:2: probe.extra must be true or false"
	sdktest.Contains(t, w.Run(w.Host, "plugin", "list"), "hello", reason)
	sdktest.Contains(t, w.LDS("call", "probe_echo").Stderr, "its plugin is unavailable", reason)
	sdktest.Contains(t, w.LDS("probe").Stderr, "the probe plugin is unavailable", reason)
	sdktest.Contains(t, w.LDS("doctor").Stdout, reason, "until you fix the config")
}

func TestADamagedClaimsFileIsSetAside(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"empty": "", "cut short": `{"version":1,"da`} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			w.InitRepo(nil)
			a := w.Serve()
			a.OK("git_worktree_add", rig.Args{"name": "first", "branch": "first"})
			found, _ := filepath.Glob(w.Home + "/.local/state/lds/claims/*.json")
			w.Must(os.WriteFile(found[0], []byte(content), 0o600))
			sdktest.Contains(t, w.LDS("doctor").Stdout, found[0]+" is damaged")

			w.Write(map[string]string{"file": ""})
			a.OK("git_commit", rig.Args{"message": "Add a file"})
			a.OK("git_worktree_add", rig.Args{"name": "second", "branch": "second"})
			w.Serve().Fail("git_worktree_remove", rig.Args{"name": "second"}, "not_owned")
			sdktest.Contains(t, w.LDS("doctor").Stdout, "was damaged, and has been set aside")
		})
	}
}

// callWithRoots calls probe_echo as a client that offers one root, and returns the reply.
func callWithRoots(t *testing.T, w *rig.World, root string) string {
	host := w.Command(w.Host)
	in, err := host.StdinPipe()
	w.Must(err)
	out, err := host.StdoutPipe()
	w.Must(err)
	w.Must(host.Start())
	defer func() { _, _ = in.Close(), host.Wait() }()
	fmt.Fprint(in, strings.Replace(initialize, `"capabilities":{}`, `"capabilities":{"roots":{}}`, 1))
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":"call","method":"tools/call","params":{"name":"probe_echo"}}`)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		w.Must(json.Unmarshal(lines.Bytes(), &m))
		if m.Method == "roots/list" {
			uri := "file://" + strings.ReplaceAll(root, " ", "%20")
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%s,"result":{"roots":[{"uri":%q}]}}`+"\n", m.ID, uri)
		} else if string(m.ID) == `"call"` {
			return lines.Text()
		}
	}
	t.Fatal("no reply")
	return ""
}

func TestTheClientsRootIsUsedWhenThereIsNoOther(t *testing.T) {
	w := probeWorld(t)
	other := project(t, w, "other project")
	sdktest.Contains(t, callWithRoots(t, w, other), `"root":"`+w.Dir+`"`)
	atHome := w.In(w.Home)
	sdktest.Contains(t, callWithRoots(t, atHome, other), `"root":"`+other+`"`)
	sdktest.Contains(t, callWithRoots(t, atHome, w.Home), "no session")

	// In the stateless revision, the question comes as the call's result.
	call := func(more string) string {
		const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientCapabilities":{"roots":{}}}`
		return pipe(t, atHome,
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"probe_echo",`+more+meta+"}}\n")
	}
	sdktest.Contains(t, call(""), `"resultType":"input_required"`, `"method":"roots/list"`)
	sdktest.Contains(t, call(`"inputResponses":{"roots":{"roots":[{"uri":"file://`+w.Dir+`"}]}},`), `"root":"`+w.Dir+`"`)

	w.Config("allowed_roots = ['" + w.Dir + "']")
	sdktest.Contains(t, callWithRoots(t, atHome, other), "no session")
}
