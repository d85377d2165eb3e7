package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/core/mcpserver"
	"github.com/lds/lds/host/internal/core/stdio"
)

func (a *app) serveStdio(ctx context.Context) error {
	tuneCollector()
	return a.serve(ctx, func(ctx context.Context, h *hub.Hub, log hclog.Logger) error {
		agent := h.NewAgent(ctx, "")
		var logging sync.WaitGroup
		defer logging.Wait()
		logging.Go(func() { logOffer(ctx, h, agent, log) })

		// Run waits for its replies to be read, which must not hold up a signal.
		ended := make(chan error, 1)
		go func() {
			ended <- mcpserver.New(agent, true, log).Run(ctx, stdio.Transport{In: a.stdin, Out: os.Stdout})
		}()
		select {
		case err := <-ended:
			if ctx.Err() == nil {
				return err
			}
		case <-ctx.Done():
		}
		return nil
	})
}

// tuneCollector suits Go's garbage collector to a server of which each agent has one. A launch need not wait
// for it, and what the launch has used is given back.
func tuneCollector() {
	const launchTime = 50 * time.Millisecond
	debug.SetGCPercent(-1)
	time.AfterFunc(launchTime, func() {
		debug.SetGCPercent(100)
		debug.FreeOSMemory()
	})
}

// serve runs a server on a Hub that follows changes on disk.
func (a *app) serve(ctx context.Context, server func(context.Context, *hub.Hub, hclog.Logger) error) error {
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a client may close stderr
	return a.withHub(ctx, hclog.Info, func(h *hub.Hub, log hclog.Logger) error {
		var watcher sync.WaitGroup
		defer watcher.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		watcher.Go(func() { h.Watch(ctx, hangup) })
		return server(ctx, h, log)
	})
}

func logOffer(ctx context.Context, h *hub.Hub, agent *hub.Agent, log hclog.Logger) {
	cfg := h.Catalog().Config
	root := cmp.Or(cfg.LaunchRoot, "(none; the agent must call session_start)")
	log.Info("serving", "root", root, "mode", cfg.Mode, "agent", agent.Name())
	tools, _ := agent.Offer(ctx)
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.GetName()
	}
	log.Info("tools", "count", len(names), "names", strings.Join(names, ","))
}
