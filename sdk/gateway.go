package sdk

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// gateways is the folder that holds each agent's gateway. It is made when it is first needed.
type gateways struct {
	// like is the folder that the host made for the plugin's own socket, and removed once it was connected.
	like string

	mu  sync.Mutex
	dir string
	// lock tells hosts that the folder is in use. They remove the unlocked ones that are named like theirs.
	lock *os.File
}

func (g *gateways) folderOf(owner string) (_ string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// A cleaner of old temp files may have removed it.
	if _, gone := os.Stat(g.dir); gone != nil {
		parent, name := filepath.Split(g.like)
		if g.dir, err = os.MkdirTemp(parent, strings.TrimRight(name, "0123456789")); err != nil {
			return "", err
		}
		if g.lock, err = os.Open(g.dir); err != nil {
			return "", err
		}
		_ = syscall.Flock(int(g.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // nobody else knows the folder yet
	}
	key := sha256.Sum256([]byte(owner))
	dir := filepath.Join(g.dir, hex.EncodeToString(key[:6]))
	return dir, os.MkdirAll(dir, 0o700)
}

func (g *gateways) remove() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.dir != "" {
		_, _ = os.RemoveAll(g.dir), g.lock.Close()
	}
}

// OpenGateway implements the protocol.
func (s *server) OpenGateway(
	ctx context.Context, req *pluginv1.OpenGatewayRequest,
) (_ *pluginv1.OpenGatewayResponse, err error) {
	if s.plugin.Gateway == nil {
		return s.UnimplementedCoordinationServiceServer.OpenGateway(ctx, req)
	}
	defer s.contain("opening a gateway", &err)
	session := sessionFromProto(req.GetSession())
	dir, err := s.gateways.folderOf(session.Owner)
	if err != nil {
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
