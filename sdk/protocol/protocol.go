// Package protocol holds what the host and a plugin must agree on beside the
// messages in package pluginv1. A plugin uses it for [BuildVersion] and
// [IsName]. The rest is for the host, and for an sdk in another language.
package protocol

import (
	"context"
	"runtime/debug"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

const (
	// Version is the protocol's major version, agreed in the handshake.
	Version = 1
	// BinaryPrefix begins the file name of every plugin.
	BinaryPrefix = "lds-plugin-"
	// CommandArg is the first argument of a plugin that is run for a CLI command.
	CommandArg = "command"
	// SessionEnv carries the Session to a CLI command.
	SessionEnv = "LDS_SESSION"
	// MaxMessage is the largest request that a plugin must accept, in bytes.
	MaxMessage = 128 << 20
	// Window is the flow-control window that both sides use, in bytes.
	Window = 4 << 20
)

// Handshake returns go-plugin's handshake for lds.
//
// Deprecated: Only the host needs this. It keeps working.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "LDS_PLUGIN", MagicCookieValue: "lds"}
}

// PluginSet returns the go-plugin set that serves server. The host passes nil.
//
// Deprecated: Only the host needs this. It keeps working.
func PluginSet(server pluginv1.PluginServiceServer) plugin.PluginSet {
	return plugin.PluginSet{"lds": &adapter{server: server}}
}

type adapter struct {
	plugin.NetRPCUnsupportedPlugin
	server pluginv1.PluginServiceServer
}

func (a *adapter) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	pluginv1.RegisterPluginServiceServer(s, a.server)
	if coordination, ok := a.server.(pluginv1.CoordinationServiceServer); ok {
		pluginv1.RegisterCoordinationServiceServer(s, coordination)
	}
	return nil
}

func (a *adapter) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pluginv1.NewPluginServiceClient(conn), nil
}

// buildVersion is set by the linker in release archives.
var buildVersion string

// BuildVersion returns the running binary's version, or "dev" if it has none.
func BuildVersion() string {
	if buildVersion != "" {
		return buildVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
