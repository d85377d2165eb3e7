package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func TestTheTypeScriptSDKConnectsAndRefreshes(t *testing.T) {
	w := probeWorld(t)
	rig.NPM(t, "@modelcontextprotocol/sdk")
	run := func(r *rig.Remote, approvalCode string) (got echoed) {
		out := w.Run("node", rig.Checkout("e2e/js/oauth-client.mjs"), "http://localhost:"+r.Port+"/mcp",
			filepath.Join(w.Home, "client.json"), approvalCode)
		w.Must(json.Unmarshal([]byte(out), &got))
		return got
	}
	first := w.ServeHTTP()
	before := run(first, first.ApprovalCode)
	w.Must(first.Stop())

	other := project(t, w, "other")
	second := w.ServeHTTP(other, "--port", first.Port)
	after := run(second, "")
	equal(t, "approval code", second.ApprovalCode, first.ApprovalCode)
	equal(t, "roots", before.Root+" "+after.Root, w.Dir+" "+other)
	equal(t, "owner", after.Owner, before.Owner)
}

func TestTheInspectorCallsATool(t *testing.T) {
	w := probeWorld(t)
	inspector := rig.NPM(t, ".bin/mcp-inspector")
	r := w.ServeHTTP()
	overHTTP := []string{
		r.URL,
		"--transport",
		"http",
		"--header",
		"Authorization: Bearer " + w.Run(w.Host, "auth", "token"),
	}
	for _, server := range [][]string{overHTTP, append(overHTTP, "--protocol-era", "modern"), {w.Host}} {
		args := append(append([]string{inspector, "--cli"}, server...), "--method", "tools/call", "--tool-name",
			"probe_echo", "--tool-arg", "text=inspected")
		sdktest.Contains(t, w.Run("node", args...), `"text": "inspected"`)
	}
}

func TestTheConformanceSuitePasses(t *testing.T) {
	w := probeWorld(t)
	suite := rig.NPM(t, ".bin/conformance")
	r := w.ServeHTTP()
	token := w.Run(w.Host, "auth", "token")
	// The suite cannot send a token. The proxy leaves Host and Origin as they came.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1:" + r.Port})
		p.Out.Host = p.In.Host
		p.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection",
		"server-sse-multiple-streams",
	} {
		sdktest.Contains(t, w.Run("node", suite, "server", "--url", proxy.URL+"/mcp", "--scenario", scenario), " 0 failed")
	}
}
