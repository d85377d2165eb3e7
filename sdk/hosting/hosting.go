// Package hosting is for the lds host and the test kit. A plugin has no use for
// it, and it can change in any release.
package hosting

import (
	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/internal/hostside"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A Server is a plugin in this process.
type Server = hostside.Server

// NewServer serves p in the caller's process.
func NewServer(p sdk.Plugin, log hclog.Logger) Server { return hostside.NewServer(p, log) }

// Session converts a session from its form on the wire.
func Session(wire *pluginv1.Session) *sdk.Session { return hostside.Session(wire).(*sdk.Session) }

var (
	// CallLocal runs a tool of a Server. Its last argument takes the progress, and may be nil.
	CallLocal = hostside.CallLocal
	// CheckTool returns why the host would not serve a tool, or nil.
	CheckTool = hostside.CheckTool
	// Handshake is what go-plugin checks when it starts a plugin.
	Handshake = hostside.Handshake
	// PluginSet is what go-plugin then connects to.
	PluginSet = hostside.PluginSet
	// EndFamily ends every other process in the POSIX session that a plugin leads or led.
	EndFamily = hostside.EndFamily
)
