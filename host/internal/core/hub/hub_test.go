package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/plugintest"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

// A fixture is a Hub with the test's plugins, and an agent named "me" in a project.
type fixture struct {
	*Agent
	t          *testing.T
	home, root string
}

func newFixture(t *testing.T, configText string) *fixture {
	f := &fixture{t: t, home: sdktest.ScratchHome(t), root: sdktest.TempDir(t)}
	sdktest.WriteFiles(t, f.home, map[string]string{".config/lds/config.toml": configText})
	plugintest.Install(t, "caller", "worker", "recorder")
	h, err := New(t.Context(), config.Flags{Root: f.root}, hclog.NewNullLogger())
	sdktest.Must(t, err)
	t.Cleanup(h.Close)
	h.AwaitSlow(t.Context())
	f.Agent = h.NewAgent(t.Context(), "me")
	f.StartSession()
	return f
}

// text returns the text of a call's reply, or its error.
func text(ctx context.Context, a *Agent, tool, arguments string) string {
	reply, err := a.Call(ctx, tool, []byte(arguments), func(*pluginv1.Progress) {})
	if err != nil {
		return err.Error()
	}
	var blocks []string
	for _, block := range reply.Content {
		if plain, ok := block.(TextBlock); ok {
			block = plain.Text
		}
		blocks = append(blocks, fmt.Sprintf("%s", block))
	}
	return strings.Join(blocks, "\n")
}

func (f *fixture) call(tool, arguments string) string {
	return text(f.t.Context(), f.Agent, tool, arguments)
}

func (f *fixture) edit(configText string) {
	sdktest.WriteFiles(f.t, f.home, map[string]string{".config/lds/config.toml": configText})
	f.hub.reload(f.t.Context(), true)
	f.hub.AwaitSlow(f.t.Context())
}

// logged returns "caller>tool:status" for each call in the audit file.
func (f *fixture) logged() string {
	f.hub.flushRecords()
	reader := f.hub.audit.NewReader()
	defer reader.Close()
	records, err := reader.Read()
	sdktest.Must(f.t, err)
	var calls []string
	for _, r := range records {
		calls = append(calls, r.Caller+">"+r.Tool+":"+r.Status)
	}
	return strings.Join(calls, " ")
}

func TestAPluginCallsAToolAsTheSameAgent(t *testing.T) {
	f := newFixture(t, "exclude_tools = ['run']")
	sdktest.Equal(t, f.call("relay", `{"chain":["relay_again","write"]}`), `{"owner":"me"}`)
	sdktest.Equal(t, f.logged(), "relay_again>write:ok relay>relay_again:ok >relay:ok")

	sdktest.Contains(t, f.call("relay", `{"chain":["relay_again","relay","who"]}`), `"code":"call_loop"`)
	sdktest.Contains(t, f.call("relay", `{"chain":["run"]}`), `"code":"tool_not_allowed"`)
	sdktest.Contains(t, f.call("relay", `{"chain":["absent"]}`), `"code":"tool_unavailable"`)
	sdktest.Contains(t, f.call("relay_read", `{"chain":["write"]}`), `"code":"tool_not_allowed"`)
	sdktest.Equal(t, text(t.Context(), f.ReadOnly(), "relay_read", `{"chain":["who"]}`), `{"owner":"me"}`)
}

func TestCancellingACallCancelsWhatItCalled(t *testing.T) {
	f := newFixture(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() { sdktest.Contains(t, text(ctx, f.Agent, "relay", `{"chain":["wait"]}`), `"code":"cancelled"`) })
	sdktest.Eventually(t, "the inner call", func() bool { return os.Remove(f.root+"/waiting") == nil })
	sdktest.Equal(t, len(f.hub.audit.CollectUnfinished()), 2)
	cancel()
	call.Wait()
	sdktest.Equal(t, f.logged(), "relay>wait:cancelled >relay:cancelled")
	sdktest.Equal(t, len(f.hub.audit.CollectUnfinished()), 0)
}

func TestEachRunIsAnUndoStep(t *testing.T) {
	f := newFixture(t, "")
	const changed = `"changed":[{"path":"a","kind":"added"}],"snapshot_id":`
	sdktest.Equal(t, f.call("run", ""), `{"owner":"me",`+changed+`"run/"}`)
	sdktest.Equal(t, f.call("run_recorded", ""), `{`+changed+`"run_recorded/own"}`)
	sdktest.Equal(t, f.call("run_text", ""), "ran\nadded: a\nsnapshot_id: run_text/")
	sdktest.Contains(t, f.call("run_fail", ""), `"details":{`+changed+`"run_fail/"}`)
	sdktest.Equal(t, f.call("write", ""), `{"owner":"me"}`)
}

func TestAFailureNamesAProgramThatIsTooOld(t *testing.T) {
	sdktest.Contains(t, newFixture(t, "").call("run_fail", ""), "it broke (git ", "999.0 or later is needed")
}

func TestAnEditThatTakesAccessAwayIsNeverIgnored(t *testing.T) {
	f := newFixture(t, "")
	for _, c := range []struct{ config, read, write string }{
		{"timeout_secs = 'x'", "me", "me"},
		{"mode = yolo", "me", "me"},
		{"read_only = true\ntimeout_secs = 'x'", "me", "unknown tool"},
		{"read_only = yes", "me", "unknown tool"},
		{"what is this\nread_only = true\n", "me", "unknown tool"},
		{"exclude_tools = [who]", "invalid_config", "invalid_config"},
		{"max_output = 1\n[files]\nhide = ['*.pem']", "invalid_config", "invalid_config"},
	} {
		f.edit(c.config)
		sdktest.Contains(t, c.config+": "+f.call("who", ""), c.config+": ", c.read)
		sdktest.Contains(t, f.call("write", ""), c.write)
		f.edit("")
		sdktest.Equal(t, f.call("write", ""), `{"owner":"me"}`)
	}
}

func TestAHintIsGivenOnlyWhenItIsClose(t *testing.T) {
	f := newFixture(t, "")
	sdktest.Contains(t, f.call("run_txet", ""), `the nearest is "run_text"`)
	sdktest.Contains(t, f.call("run_away", ""), "the tools are blocks, long, relay")
}

func TestTheCodeProfileGivesShortPlainText(t *testing.T) {
	f := newFixture(t, "profile = 'code'\nmax_output = 1000000")
	sdktest.Equal(t, f.call("who", ""), "I am me")
	sdktest.Equal(t, f.call("relay", `{"chain":["who"]}`), `{"owner":"me"}`)
	sdktest.Contains(t, f.call("run_fail", ""), "broke: it broke")
	for _, tool := range []string{"long", "blocks"} {
		got := f.call(tool, "")
		sdktest.Equal(t, len(got) < replyLimit, true)
		sdktest.Contains(t, got, "Ask for less")
	}
}

func TestAClientWithALimitGetsItAsTheDefault(t *testing.T) {
	f := newFixture(t, "")
	fits := func() bool { return len(f.call("long", "")) < replyLimit }
	sdktest.Equal(t, fits(), false)
	f.SetClient("claude-code", false)
	sdktest.Equal(t, fits(), true)
	f.edit("max_output = 200000")
	sdktest.Equal(t, fits(), false)
}

func TestTextThatGeminiWouldParseGetsEmptyStructuredContent(t *testing.T) {
	for text, want := range map[string]string{"42\n": "{}", "[1]": "{}", "null": "{}", `{"a":1}`: "", "4 2": "", "": ""} {
		reply := textReply(text)
		reply.preventParsing()
		sdktest.Equal(t, string(reply.StructuredContent), want)
	}
}

func TestWithNoSession(t *testing.T) {
	f := newFixture(t, "")
	sdktest.Contains(t, f.call("session_close", fmt.Sprintf(`{"key":%q}`, f.peek().ID)), `"ok":true`)
	_, err := f.Call(t.Context(), "who", nil, nil)
	sdktest.Equal(t, errors.Is(err, ErrNoSession), true)
	f.edit("profile = 'code'")
	sdktest.Contains(t, f.call("who", ""), "no_session: ", "session_start")
}

func TestClaimsBindAfterTheStateFolderWasDeleted(t *testing.T) {
	f := newFixture(t, "")
	state := f.hub.Catalog().Config.Dirs.State
	for range 2 {
		f.call("write", "")
		sdktest.Equal(t, claims.Live(state, "me"), true)
		sdktest.Must(t, os.RemoveAll(state))
	}
}

func TestPluginsLearnThatAnAgentHasGone(t *testing.T) {
	f := newFixture(t, "")
	other := f.hub.NewAgent(t.Context(), "other")
	text(t.Context(), other, "write", "")
	other.Close()
	sdktest.Equal(t, sdktest.ReadFile(t, f.home, "ended"), "other")
	sdktest.Equal(t, f.call("who", ""), `{"owner":"me"}`)
}
