package sdk

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// serveDebug serves p on a socket that only this user can reach, until a signal.
func serveDebug(p Plugin, socket string) error {
	socket, err := filepath.Abs(socket)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(socket) // a debugger kills its program, which leaves this behind
	}
	umask := syscall.Umask(0o077)
	listener, err := net.Listen("unix", socket)
	syscall.Umask(umask)
	if err != nil {
		return err
	}
	server := newGRPCServer(nil)
	services := newServer(p, hclog.New(&hclog.LoggerOptions{Name: p.Name, Level: hclog.Debug}))
	pluginv1.RegisterPluginServiceServer(server, services)
	pluginv1.RegisterCoordinationServiceServer(server, services)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, server.Stop)
	fmt.Fprintf(os.Stderr, "Waiting for a host. Start lds with --attach %s=%s\n", p.Name, socket)
	return server.Serve(listener)
}
