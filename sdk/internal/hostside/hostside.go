// Package hostside holds what package sdk shares with package hosting.
package hostside

import (
	"context"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Package sdk sets these, which lets package hosting reach code that plugins
// have no use for. NewServer takes an sdk.Plugin, and Session returns an *sdk.Session.
var (
	NewServer func(plugin any, log hclog.Logger) Server
	Session   func(*pluginv1.Session) any
)

// Handshake returns go-plugin's handshake for lds.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: protocol.Version, MagicCookieKey: "LDS_PLUGIN", MagicCookieValue: "lds"}
}

// PluginSet returns the go-plugin set that serves server. The host passes nil.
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
