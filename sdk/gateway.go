package sdk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// gatewayPrefix starts the name of each agent's folder, beside the plugin's own socket.
const gatewayPrefix = "to-"

// OpenGateway implements the protocol.
func (s *server) OpenGateway(
	ctx context.Context, req *pluginv1.OpenGatewayRequest,
) (_ *pluginv1.OpenGatewayResponse, err error) {
	if s.plugin.Gateway == nil || s.socketDir == "" {
		return s.UnimplementedCoordinationServiceServer.OpenGateway(ctx, req)
	}
	defer s.contain("opening a gateway", &err)
	session := sessionFromProto(req.GetSession())
	key := sha256.Sum256([]byte(session.Owner))
	dir := filepath.Join(s.socketDir, fmt.Sprintf("%s%x", gatewayPrefix, key[:6]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	variables, err := s.plugin.Gateway(s.bind(ctx), session, dir)
	if err != nil || len(variables) == 0 {
		return &pluginv1.OpenGatewayResponse{}, err
	}
	flags := []string{"--gateway=" + dir}
	for _, variable := range variables {
		flags = append(flags, "--env="+variable)
	}
	return &pluginv1.OpenGatewayResponse{Flags: flags}, nil
}
