// Package plugintest lets the host's unit tests run real plugin processes. The
// test binary serves as each of them.
package plugintest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-plugin"

	"github.com/lds/lds/internal/shellquote"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/sdktest"
)

const nameVariable = "TEST_PLUGIN_NAME"

// ServeIfAsked serves one of plugins, and never returns, if this process was
// started as that plugin. Call it first in TestMain.
func ServeIfAsked(plugins ...sdk.Plugin) {
	for _, p := range plugins {
		if p.Name == os.Getenv(nameVariable) {
			sdk.Serve(p)
		}
	}
}

// ServeWithoutSDKIfAsked is ServeIfAsked for a plugin that speaks the protocol by itself.
func ServeWithoutSDKIfAsked(name string, server pluginv1.PluginServiceServer) {
	if name == os.Getenv(nameVariable) {
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: hosting.Handshake(), Plugins: hosting.PluginSet(server), GRPCServer: plugin.DefaultGRPCServer,
		})
		os.Exit(0)
	}
}

// Dir returns the user's plugin folder, in the home that the test has set.
func Dir() string { return filepath.Join(os.Getenv("HOME"), ".local/share/lds/plugins") }

// Install puts the named plugins in Dir. Each adds a line to the file NAME.starts there when it starts.
func Install(t *testing.T, names ...string) {
	t.Helper()
	self, err := os.Executable()
	sdktest.Must(t, err)
	for _, name := range names {
		script := "#!/bin/sh\necho >> " + shellquote.Word(filepath.Join(Dir(), name+".starts")) + "\n" +
			"GORACE=atexit_sleep_ms=0 " + nameVariable + "=" + name + " exec " + shellquote.Word(self) + "\n"
		sdktest.WriteFiles(t, Dir(), map[string]string{protocol.BinaryPrefix + name: script})
	}
}

// Starts returns how often the named plugin has been started.
func Starts(name string) int {
	lines, _ := os.ReadFile(filepath.Join(Dir(), name+".starts"))
	return len(lines)
}
