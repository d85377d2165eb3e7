// Package command is `lds ui`. The plugin has no tools.
//
// The browser gets the address through a file in the state folder, since any process can read a command line. A
// snap or Flatpak browser cannot read that file.
package command

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/lds/lds/internal/overview"
	"github.com/lds/lds/internal/subcommand"
	"github.com/lds/lds/plugins/console/internal/board"
	"github.com/lds/lds/plugins/console/internal/web"
	"github.com/lds/lds/sdk"
)

const usage = `Usage: lds ui [--no-open] [--port N]

Serve a page that shows this project's agents: what they need from you, what they
are doing and what they have changed. Print its address, and open it in a browser.
Whoever has that address can act for you, until you press Ctrl-C.
`

// Plugin returns the console plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:     "console",
		Commands: []sdk.Command{{Name: "ui", Summary: "Open a page to watch, review and steer the agents", Run: run}},
	}
}

func run(ctx context.Context, in *sdk.Invocation) error {
	line := subcommand.New(in, "lds ui")
	noOpen := line.Flags.Bool("no-open", false, "only print the address")
	port := line.Flags.Uint16("port", 0, "the port on 127.0.0.1 to listen on (default: any free one)")
	if err := line.Parse(usage, 0); err != nil {
		return err
	}
	s := in.Session
	if s.Root == "" {
		return errors.New("this folder is in no project; run `lds ui` in the one whose agents you want to see")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(*port))))
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}

	shown := board.New(ctx, overview.Project{HostPath: s.HostPath, StateDir: s.StateDir, Root: s.Root})
	defer shown.Close()
	site := web.New(shown)
	address := site.Address(listener.Addr())
	fmt.Fprintln(in.Stdout, address)
	fmt.Fprintf(in.Stderr, "Showing the agents of %s. Keep the address to yourself. Ctrl-C stops the page.\n", shown.Name)
	if !*noOpen {
		remove, err := openBrowser(ctx, s.StateDir, address)
		if err != nil {
			fmt.Fprintf(in.Stderr, "No browser could be opened (%v). Open the address yourself.\n", err)
		}
		defer remove()
	}
	return serve(ctx, listener, site)
}

// serve returns when ctx has ended, and the answers and undos in progress have too.
func serve(ctx context.Context, listener net.Listener, site http.Handler) error {
	server := &http.Server{
		Handler:           site,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
