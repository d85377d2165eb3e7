package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lds/lds/plugins/route/internal/child"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

type args = sdktest.Args

// route declares the test server under a name, with more lines of TOML.
func route(name string, more ...string) string {
	return fmt.Sprintf("[[route]]\nname = %q\ncommand = %q\nargs = ['serve', '${LDS_SESSION_ROOT}/x']\n%s\n", name,
		os.Args[0], strings.Join(more, "\n"))
}

func setup(t *testing.T, config string) *sdktest.Host {
	h := sdktest.New(t, Plugin())
	if problems := h.SetConfig(config); problems != nil {
		t.Fatal(problems)
	}
	return h
}

func who(t *testing.T, h *sdktest.Host, name string) (id identity) {
	t.Helper()
	if err := json.Unmarshal(h.OK("mcp_call", args{"uri": name + "://who"}).Content.GetStructuredJson(), &id); err != nil {
		t.Fatal(err)
	}
	return id
}

func awaitFile(t *testing.T, path ...string) {
	sdktest.Eventually(t, filepath.Join(path...),
		func() bool { _, err := os.Stat(filepath.Join(path...)); return err == nil })
}

func awaitExit(t *testing.T, pid int) {
	sdktest.Eventually(t, "the server to exit", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestResultsAndErrorsPassThrough(t *testing.T) {
	h := setup(t, route("a", "env.WORD = 'in ${LDS_SESSION_ROOT}'"))
	if got := who(t, h, "a").Args; !slices.Equal(got, []string{h.Root() + "/x", "in " + h.Root()}) {
		t.Errorf("got %q", got)
	}
	h.Wire.MaxOutput = 1000
	mixed := h.OK("mcp_call", args{"uri": "a://mixed", "args": `{"text":"` + strings.Repeat("x", 2000) + `"}`}).Content
	if !mixed.GetIsError() || string(mixed.GetBlocksJson()[1]) != `{"type":"image","mimeType":"image/png","data":"cG5n"}` {
		t.Errorf("got %v", mixed)
	}
	sdktest.Contains(t, string(mixed.GetBlocksJson()[0]), "truncated: 2000 bytes total")
	sdktest.Contains(t, h.Fail("mcp_call", args{"uri": "a://absent"}, child.CodeUpstream).Details, "-32602")
	sdktest.Contains(t, h.Fail("mcp_call", args{"uri": "b://who"}, codeNoRoute).Text, "the routes are [a]")
	h.Fail("mcp_call", args{"uri": "lds://who"}, sdk.CodeInvalidArgument)
	h.Fail("mcp_call", args{"uri": "a"}, sdk.CodeInvalidArgument)
	h.Wire.MaxOutput = 100_000
	sdktest.Contains(t, h.OK("mcp_route_list", args{"route": "a"}).Text, `"routes":["a"]`, `"name":"mixed"`)
}

func TestCallsRunInParallelWithProgressAndCancellation(t *testing.T) {
	h := setup(t, route("a")+route("brief", "timeout_secs = 2"))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan sdktest.Reply)
	go func() { done <- h.CallContext(ctx, "mcp_call", args{"uri": "a://wait", "args": args{"dir": h.Root()}}) }()
	awaitFile(t, h.Root(), "begun")
	who(t, h, "a")
	cancel()
	if reply := <-done; reply.Code != sdk.CodeCancelled || len(reply.Progress) != 1 ||
		reply.Progress[0].GetMessage() != "half" {
		t.Errorf("got %+v", reply)
	}
	awaitFile(t, h.Root(), "cancelled")
	sdktest.Contains(t,
		h.Fail("mcp_call", args{"uri": "brief://wait", "args": args{"dir": "/absent"}}, sdk.CodeTimeout).Text,
		"route timeout (2s): wait")
}

func TestAServerRestartsAndFollowsItsRoute(t *testing.T) {
	h := setup(t, route("a"))
	first := who(t, h, "a")
	dir := t.TempDir()
	crashed := h.Fail("mcp_call", args{"uri": "a://crash", "args": args{"dir": dir}}, child.CodeCrashed)
	sdktest.Contains(t, crashed.Text, "last words")
	if calls, _ := os.ReadDir(dir); len(calls) != 1 {
		t.Errorf("the call that crashed its server was made %d times", len(calls))
	}
	second := who(t, h, "a")
	_ = syscall.Kill(second.PID, syscall.SIGKILL) // while idle, which costs nothing
	awaitExit(t, second.PID)
	third := who(t, h, "a")
	if first.PID == second.PID || who(t, h, "a").PID != third.PID {
		t.Errorf("the processes are %v, %v, %v", first, second, third)
	}
	h.SetConfig(route("a", "env.WORD = 'new'"))
	sdktest.Contains(t, who(t, h, "a").Args[1], "new")
	awaitExit(t, third.PID)
}

func TestACallThatNeverReachedItsServerGoesToTheNextOne(t *testing.T) {
	// The script keeps its output open, so only a write can show that the server has gone.
	const script = `"$0" serve; exec <&-; touch "$1/gone"; exec sleep 30`
	dir := t.TempDir()
	h := setup(
		t,
		fmt.Sprintf("[[route]]\nname = 'a'\ncommand = 'sh'\nargs = ['-c', '%s', %q, %q]", script, os.Args[0], dir),
	)
	first := who(t, h, "a")
	_ = syscall.Kill(first.PID, syscall.SIGKILL)
	awaitFile(t, dir, "gone")
	if second := who(t, h, "a"); second.PID == first.PID {
		t.Errorf("the process is still %d", first.PID)
	}
}

func TestExportsSurviveDeadAndSlowRoutes(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	h := setup(t, route("a")+route("slow", "env.GATE = '"+gate+"'")+`
		[[route]]
		name = "dead"
		command = "absent-program"
		[[export]]
		route = "slow"
		tools = ["who"]
		prefix = ""
		[[export]]
		route = "dead"
		tools = ["who"]
		[[export]]
		route = "a"
		tools = ["who", "grow", "later"]`)
	awaitTool := func(name string) {
		sdktest.Eventually(t, name, func() bool { return slices.Contains(h.ToolNames(), name) })
	}
	awaitTool("a_who")
	offer := h.ProjectTools()
	sdktest.Contains(t, strings.Join(offer.GetProblems(), "\n"), "slow is left out: it has not listed",
		"absent-program", "has no tool later")
	if tools := offer.GetTools(); tools[0].GetEffect() != pluginv1.Effect_EFFECT_READ ||
		tools[1].GetEffect() != pluginv1.Effect_EFFECT_EXEC {
		t.Errorf("got %v", tools)
	}
	h.OK("a_grow", nil)
	awaitTool("a_later")
	sdktest.WriteFiles(t, "/", map[string]string{gate: ""})
	sdktest.Contains(t, h.OK("mcp_export_refresh", nil).Text, `"name":"who"`, `"name":"a_later"`)

	// The next launch knows the slow server's tools before it has answered.
	_ = os.Remove(gate)
	next := h.Another()
	if !slices.Contains(next.ToolNames(), "who") {
		t.Error("the cached export is missing")
	}
	sdktest.WriteFiles(t, "/", map[string]string{gate: ""})
	next.OK("mcp_export_refresh", nil)

	pid := who(t, h, "a").PID
	h.OK("mcp_route_remove", args{"name": "a"})
	awaitExit(t, pid)
	h.Fail("a_who", nil, sdk.CodeNotFound)
	next.OK("a_who", nil)
	h.Wire.Id = "a-later-session"
	who(t, h, "a")
}

func TestAProjectsRoutesNeedTrust(t *testing.T) {
	h := setup(t, route("a")+route("b"))
	sdktest.WriteFiles(t, h.Root(),
		map[string]string{"config.toml": "\uFEFFtitle = 'x'\r\n" + route("a", "env.WORD = 'project'") + route("c")})
	sdktest.Contains(t, h.Fail("mcp_call", args{"uri": "c://who"}, codeNoRoute).Text, "trusted_projects")
	h.SetConfig(fmt.Sprintf("trusted_projects = [%q]\n", h.Root()) + route("a") + route("b"))
	sdktest.Contains(t, h.OK("mcp_route_list", nil).Text, `["a","b","c"]`)
	sdktest.Contains(t, who(t, h, "a").Args[1], "project")

	for text, problem := range map[string]string{
		"[server]\nport = 1": "", "= broken": "line 1", "[[route]]\nname = 'c'": "route.0.command is required",
	} {
		sdktest.WriteFiles(t, h.Root(), map[string]string{"config.toml": text})
		sdktest.Contains(t, h.OK("mcp_route_list", nil).Text, `["a","b"]`)
		got := strings.Join(h.ProjectTools().GetProblems(), "")
		if !strings.Contains(got, problem) || problem == "" && got != "" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestOnlyYoloModeRegisters(t *testing.T) {
	h := setup(t, "")
	added := args{"name": "mine", "command": os.Args[0], "args": []string{"serve", "${LDS_SESSION_ROOT}"}}
	h.Fail("mcp_route_register", added, sdk.CodeNotFound)
	h.SetMode(sdk.Yolo)
	sdktest.Contains(t, h.OK("mcp_route_register", added).Text, `{"registered":"mine"}`)
	sdktest.Contains(t, who(t, h, "mine").Args[0], "${LDS_SESSION_ROOT}")
	h.Another().Fail("mcp_call", args{"uri": "mine://who"}, codeNoRoute)
	h.SetMode(sdk.Strict)
	h.Fail("mcp_call", args{"uri": "mine://who"}, codeNoRoute)
}

func TestAnAgentsServersEndWithIt(t *testing.T) {
	plugin := Plugin()
	h := sdktest.New(t, plugin)
	h.SetConfig(route("a"))
	h.SetMode(sdk.Yolo)
	other := h.Another()
	h.OK("mcp_route_register", args{"name": "mine", "command": os.Args[0], "args": []string{"serve"}})
	configured, registered, others := who(t, h, "a"), who(t, h, "mine"), who(t, other, "a")

	plugin.OwnerEnded(t.Context(), h.Wire.GetOwner())
	awaitExit(t, configured.PID)
	awaitExit(t, registered.PID)
	h.Fail("mcp_call", args{"uri": "mine://who"}, codeNoRoute)
	sdktest.Equal(t, who(t, other, "a").PID, others.PID)
}
