// Package sdktest tests a plugin in the test's own process. Calls take the
// path that they take under the real host, from JSON arguments to JSON results.
// Use it in the tests of every plugin: [New] gives a scratch home and project.
package sdktest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/hashicorp/go-hclog"
	"google.golang.org/protobuf/proto"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Host stands in for lds, with one agent. Its calls are safe for concurrent use.
type Host struct {
	// Wire is sent with each call. A test may change it between calls.
	Wire *pluginv1.Session

	t       testing.TB
	plugin  sdk.Plugin
	server  hosting.Server
	release func()
	// stubs maps the name of another plugin's tool to the function that answers for it.
	stubs sync.Map
}

// New returns a Host for p in strict mode, with an empty folder as its root.
// It calls [ScratchHome], so the test cannot be parallel.
func New(t testing.TB, p sdk.Plugin) *Host {
	t.Helper()
	home := ScratchHome(t)
	settings := &pluginv1.Settings{
		Mode:       string(sdk.Strict),
		ConfigPath: filepath.Join(home, ".config", "lds", "config.toml"),
		StateDir:   filepath.Join(home, ".local", "state", "lds"),
		CacheDir:   filepath.Join(home, ".cache", "lds"),
	}
	root := TempDir(t)
	return start(t, p, &pluginv1.Session{
		Settings: settings, Root: root, LaunchRoot: root, TimeoutMs: 60_000, MaxOutput: 100 << 10,
		ReservedDirs: []string{filepath.Dir(settings.GetConfigPath()), settings.GetStateDir(), settings.GetCacheDir()},
	})
}

// Another returns a second agent, with the same root, home and settings.
func (h *Host) Another() *Host { return start(h.t, h.plugin, proto.CloneOf(h.Wire)) }

func start(t testing.TB, p sdk.Plugin, wire *pluginv1.Session) *Host {
	t.Helper()
	wire.Id, wire.Owner = "session-"+rand.Text(), "owner-"+rand.Text()
	wire.OwnerStartedNs = time.Now().UnixNano()
	release, err := claims.Hold(t.Context(), wire.GetSettings().GetStateDir(), wire.GetOwner())
	if err != nil {
		t.Fatal(err)
	}
	log := hclog.New(&hclog.LoggerOptions{Output: t.Output(), Level: hclog.Warn})
	h := &Host{Wire: wire, t: t, plugin: p, server: hosting.NewServer(p, log), release: release}
	t.Cleanup(h.Stop)
	h.Manifest()
	return h
}

// Stop ends the agent as the exit of its host would: background work is
// cancelled, and its claims no longer bind others.
func (h *Host) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err := h.server.Shutdown(ctx); err != nil {
		h.t.Errorf("the plugin's work did not stop: %v", err)
	}
	h.release()
}

// Root returns the session's root.
func (h *Host) Root() string { return h.Wire.GetRoot() }

// Session returns the session as a handler gets it.
func (h *Host) Session() *sdk.Session { return hosting.Session(h.Wire) }

// SetMode sets the mode.
func (h *Host) SetMode(mode sdk.Mode) { h.Wire.Settings.Mode = string(mode) }

// SetProfile sets the profile. In the code profile, results come in their text form.
func (h *Host) SetProfile(profile sdk.Profile) {
	h.Wire.Settings.Profile, h.Wire.WantsText = string(profile), profile == sdk.ProfileCode
}

// SetConfig sets the text of config.toml, and returns the warnings and errors
// that the plugin finds in it.
func (h *Host) SetConfig(text string) []string {
	h.t.Helper()
	var tables map[string]any
	if _, err := toml.Decode(text, &tables); err != nil {
		h.t.Fatal(err)
	}
	h.Wire.Settings.ConfigJson = mustJSON(h.t, tables)
	var problems []string
	for _, p := range h.Manifest().GetConfigProblems() {
		problems = append(problems, p.GetMessage())
	}
	return problems
}

// Manifest returns what the plugin offers under the present settings.
func (h *Host) Manifest() *pluginv1.Manifest {
	h.t.Helper()
	reply, err := h.server.Describe(h.t.Context(), &pluginv1.DescribeRequest{Settings: h.Wire.GetSettings()})
	if err != nil {
		h.t.Fatalf("manifest: %v", err)
	}
	return reply.GetManifest()
}

// ProjectTools returns the tools that the plugin finds in the project.
func (h *Host) ProjectTools() *pluginv1.ListProjectToolsResponse {
	h.t.Helper()
	reply, err := h.server.ListProjectTools(h.t.Context(), &pluginv1.ListProjectToolsRequest{Session: h.Wire})
	if err != nil {
		h.t.Fatalf("project tools: %v", err)
	}
	return reply
}

// ToolNames returns the names of the fixed and the project's tools that the profile lists.
func (h *Host) ToolNames() []string {
	h.t.Helper()
	var names []string
	for _, tool := range append(h.Manifest().GetTools(), h.ProjectTools().GetTools()...) {
		if !tool.GetUnlisted() {
			names = append(names, tool.GetName())
		}
	}
	return names
}

// Resource returns the text of a resource.
func (h *Host) Resource(uri string) string {
	h.t.Helper()
	reply, err := h.server.ReadResource(h.t.Context(), &pluginv1.ReadResourceRequest{Session: h.Wire, Uri: uri})
	if err != nil {
		h.t.Fatalf("%s: %v", uri, err)
	}
	return reply.GetText()
}

// Command runs `lds name args...`.
func (h *Host) Command(name string, args ...string) (stdout, stderr string, exit int) {
	var out, errOut strings.Builder
	exit = h.server.RunCommand(h.t.Context(), h.Wire, append([]string{name}, args...), strings.NewReader(""), &out,
		&errOut)
	return out.String(), errOut.String(), exit
}

func mustJSON(t testing.TB, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Errorf("encoding %T: %v", v, err)
	}
	return data
}
