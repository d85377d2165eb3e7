package sdk

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/lds/lds/sdk/idle"
	"github.com/lds/lds/sdk/internal/hostside"
	"github.com/lds/lds/sdk/protocol"
)

// Serve runs p as this process's plugin, and never returns. Call it from main
// before anything is printed to standard output, which carries the handshake.
//
// The process exits when the host does, however that happens, and ends the
// programs that it started. Started by hand with the arguments "debug SOCKET",
// as under a debugger, it serves the hosts that have --attach NAME=SOCKET.
func Serve(p Plugin) {
	handshake := hostside.Handshake()
	switch {
	case len(os.Args) > 2 && os.Args[1] == protocol.CommandArg:
		os.Exit(runCommand(p, os.Args[2:]))
	case len(os.Args) == 3 && os.Args[1] == "debug":
		if err := serveDebug(p, os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		os.Exit(0)
	case os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue:
		serveHost(p)
		os.Exit(0)
	}
	fmt.Fprintf(
		os.Stderr,
		"This is the %s plugin for lds, which starts it when needed.\n"+
			"Put it beside the lds binary, or in a folder of LDS_PLUGIN_PATH, and run `lds tools`.\n",
		p.Name,
	)
	os.Exit(2)
}

func serveHost(p Plugin) {
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: os.Stderr, JSONFormat: true})
	server := newServer(p, log)
	socketDir := os.Getenv(plugin.EnvUnixSocketDir)
	server.gateways.like = socketDir

	// Without a handler, logging to a dead host would end the process before
	// it has ended its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	ctx, leave := context.WithCancel(ctx)

	// Standard input is a pipe that only the host holds open.
	lifeline := os.Stdin
	os.Stdin, _ = os.Open(os.DevNull)
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		leave()
	}()
	go func() {
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: hostside.Handshake(),
			Plugins:         hostside.PluginSet(server),
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr, JSONFormat: true}),
			GRPCServer:      newGRPCServer,
		})
		leave()
	}()
	<-ctx.Done()

	grace, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	_ = server.Shutdown(grace)
	hostside.EndFamily(os.Getpid())
	removeSocketDir(socketDir)
	server.gateways.remove()
}

func newGRPCServer(options []grpc.ServerOption) *grpc.Server {
	// go-plugin has read these by now. A program that the plugin runs may use
	// go-plugin itself, and must not inherit them.
	for _, name := range []string{
		hostside.Handshake().MagicCookieKey, plugin.EnvUnixSocketDir, "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_MIN_PORT",
		"PLUGIN_MAX_PORT",
	} {
		_ = os.Unsetenv(name)
	}
	// A fixed window spares a ping for each message, which gRPC otherwise
	// sends to measure the link. Long-lived workers keep their grown stacks.
	return grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(protocol.MaxMessage),
		grpc.StaticStreamWindowSize(protocol.Window),
		grpc.StaticConnWindowSize(protocol.Window),
		grpc.NumStreamWorkers(8),
		grpc.ChainUnaryInterceptor(func(
			ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
		) (any, error) {
			defer idle.Work()()
			return handle(ctx, req)
		}),
	)...)
}
