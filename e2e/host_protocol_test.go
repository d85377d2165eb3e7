package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
	`"capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

// pipe gives lds its whole input at once, and returns its output.
func pipe(t *testing.T, w *rig.World, input string) string {
	cmd := w.Command(w.Host)
	cmd.Stdin = strings.NewReader(input)
	out := w.Try(cmd)
	equal(t, "exit status", out.Exit, 0)
	return out.Stdout
}

func rpcCode(t *testing.T, a *rig.Agent, tool string) int {
	t.Helper()
	_, err := a.CallTool(t.Context(), tool, nil)
	failure, ok := errors.AsType[*client.RPCError](err)
	if !ok {
		t.Fatalf("%s: want a JSON-RPC error, got %v", tool, err)
	}
	return failure.Code
}

func TestRepliesOutlastTheEndOfInput(t *testing.T) {
	w := probeWorld(t)
	input := initialize + `{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"probe_shell",` +
		`"arguments":{"script":"sleep 0.1; echo late"}}}` + "\n"
	sdktest.Contains(t, pipe(t, w, input), `"text":"late\n"`)
	input = initialize
	for id := 2; id <= 40; id++ {
		input += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id)
	}
	for range 10 {
		equal(t, "replies", strings.Count(pipe(t, w, input), "\n"), 40)
	}
}

func TestMalformedLinesAreAnsweredAndServingGoesOn(t *testing.T) {
	w := probeWorld(t)
	out := pipe(t, w, "\uFEFF"+`{"jsonrpc":"2.0","id":0,"method":"server/discover"}`+"\n"+initialize+
		"{oops\n42\n[]\n\n"+`{"id":7,"method":"ping"}`+"\n"+`{"jsonrpc":"2.0","id":8,"method":"ping"} `+"\r\n"+
		`{"jsonrpc":"2.0","id":9,"method":"nothing"}`)
	equal(t, "parse errors", strings.Count(out, `"code":-32700`), 1)
	equal(t, "invalid requests", strings.Count(out, `"code":-32600`), 3)
	sdktest.Contains(t, out, `"id":0,`, `"id":7,"error"`, `"id":8,"result":{}`, `"id":9,"error":{"code":-32601`)
}

func TestTheStatelessRevisionIsServed(t *testing.T) {
	w := probeWorld(t)
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}`
	out := pipe(t, w, `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{`+meta+"}}\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"probe_echo","arguments":{"text":"hi"},`+meta+"}}\n")
	sdktest.Contains(t, out, `"2026-07-28"`, `"text":"hi"`)
	equal(t, "complete results", strings.Count(out, `"resultType":"complete"`), 2)
}

func TestResultsAndErrorsHaveTheirShapes(t *testing.T) {
	a := probeWorld(t).Serve()
	first := a.Call("probe_echo", rig.Args{"text": "<é>", "count": "2", "flag": "true", "list": `["a","b"]`})
	sdktest.Contains(t, first.Text(), `{"text":"<é><é>","count":2,"flag":true,"list":["a","b"],`,
		`"auto_session_start":{"root":`)
	var structured echoed
	if err := json.Unmarshal(first.Structured, &structured); err != nil || structured.Text != "<é><é>" {
		t.Errorf("structuredContent is %s", first.Structured)
	}
	text := a.OK("probe_echo", rig.Args{"count": nil})
	if strings.Contains(text, "auto_session_start") || !strings.Contains(text, `"count":1`) {
		t.Errorf("the second call gave %s", text)
	}

	failure := a.Call("probe_fault", rig.Args{"kind": "error"})
	equal(t, "error text", failure.Text(),
		`{"error":{"code":"as_asked","message":"a <b> & c","details":{"kind":"error"}}}`)
	equal(t, "structuredContent of an error", string(failure.Structured), "")
	sdktest.Contains(t, a.Fail("probe_echo", rig.Args{"Flag": true}, "invalid_argument"), "did you mean flag?")
	a.Fail("probe_echo", rig.Args{"count": -1}, "bad_count")
	equal(t, "unknown tool", rpcCode(t, a, "probe_ecko"), -32602)
}

func TestAutoStartIsASecondBlockOfPlainText(t *testing.T) {
	result := probeWorld(t).Serve().Call("probe_shell", rig.Args{"script": "echo hi"})
	if len(result.Content) != 2 || result.Text() != "hi\n" ||
		!strings.HasPrefix(result.Content[1].Text, `{"auto_session_start":`) {
		t.Errorf("got %+v", result)
	}
}

func TestLargeRequestsPassAndLargeResultsAreCut(t *testing.T) {
	a := probeWorld(t).Serve()
	text := a.OK("probe_echo", rig.Args{"text": "<" + strings.Repeat("é", 3<<20) + ">"})
	var got echoed
	if err := json.Unmarshal([]byte(text), &got); err != nil || len(text) > 101<<10 {
		t.Fatalf("%d bytes: %v", len(text), err)
	}
	equal(t, "bytes that arrived", got.Size, 6<<20+2)
	sdktest.Contains(t, text, `"<éé`, `éé>"`, `"truncated":true`, "max_output")
}

func TestProgressAndCancellation(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = a.CallTool(ctx, "probe_shell", rig.Args{"script": sleeper}) }()
	pid := awaitSleeper(t, w)
	sdktest.Eventually(t, "progress", func() bool { return len(a.Notices("notifications/progress")) > 0 })
	equal(t, "a call beside the long one", echo(a).Root, w.Dir)
	cancel()
	rig.AwaitExit(t, pid)
	awaitLog(t, a, "status=cancelled")
}

func TestCallsAreLoggedWithoutTheirSecrets(t *testing.T) {
	w := probeWorld(t)
	a := w.Serve()
	a.OK("probe_echo", rig.Args{"text": "hunter2", "list": []string{"plain", "--token", "hunter2", "two\nlines"}})
	awaitLog(t, a, "tool=probe_echo status=ok duration_ms=")
	awaitLog(t, a, "probe_echo,probe_fault")
	sdktest.Contains(t, a.Log(), "root="+w.Dir, "plain", "<7 bytes>")
	if log := a.Log(); strings.Contains(log, "hunter2") || strings.Contains(log, "\nlines") {
		t.Errorf("the log has a secret or a forged line:\n%s", log)
	}
}

func TestPluginCommandsAndResources(t *testing.T) {
	w := probeWorld(t)
	cmd := w.Command(w.Host, "probe", "--root", "a b")
	cmd.Stdin = strings.NewReader("input")
	equal(t, "lds probe", w.Try(cmd), rig.Output{Stdout: `["--root" "a b"] in ` + w.Dir + ` with "input"` + "\n", Exit: 7})
	sdktest.Contains(t, w.LDS("--help").Stdout, "Print the arguments")
	equal(t, "the plugin's resource", readResource(t, w.Serve(), "probe://root"), w.Dir)
}

func readResource(t *testing.T, a *rig.Agent, uri string) string {
	t.Helper()
	var result struct{ Contents []struct{ Text string } }
	if err := a.Request(t.Context(), "resources/read", rig.Args{"uri": uri}, &result); err != nil {
		return err.Error()
	}
	return result.Contents[0].Text
}
