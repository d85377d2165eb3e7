// Package tools holds the tools of the route plugin.
package tools

import (
	"context"
	_ "embed" // the guide
	"os/exec"
	"strings"

	"github.com/lds/lds/plugins/route/internal/child"
	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
)

//go:embed guide.md
var guide string

// A router is the state of the plugin: the servers that are running.
type router struct{ pool child.Pool }

// Plugin returns the route plugin.
func Plugin() sdk.Plugin {
	r := new(router)
	return sdk.Plugin{
		Name:         "route",
		Config:       table.Config(),
		Env:          []string{table.NestedEnv},
		ProjectTools: r.projectTools,
		Inspect:      inspect,
		OwnerEnded:   r.pool.EndOwner,
		Tools: []sdk.Tool{
			{
				Name:        "mcp_call",
				Description: "Call a tool of another MCP server.",
				Effect:      sdk.Exec,
				Network:     true,
				OwnTimeout:  true,
				Handler:     sdk.Handle(r.call),
			},
			{
				Name:        "mcp_route_list",
				Description: "List the other MCP servers, or one's tools.",
				Effect:      sdk.Read,
				OwnTimeout:  true,
				Handler:     sdk.Handle(r.listRoutes),
			},
			{
				Name:        "mcp_route_register",
				Description: "Add or replace a route to an MCP server on stdio, for this agent.",
				Effect:      sdk.Exec,
				Offered:     table.MayRegister,
				// It starts nothing, so there is no run to record.
				RecordsOwnRuns: true,
				Handler:        sdk.Handle(r.register),
			},
			{
				Name:        "mcp_route_remove",
				Description: "Stop a route and drop its exports, for this session.",
				Effect:      sdk.Write,
				Handler:     sdk.Handle(r.remove),
			},
			{
				Name:        "mcp_export_list",
				Description: "List the other servers' tools that lds offers as its own.",
				Effect:      sdk.Read,
				Handler:     sdk.Handle(r.listExports),
			},
			{
				Name:        "mcp_export_refresh",
				Description: "Ask those servers for their tools again.",
				Effect:      sdk.Read,
				OwnTimeout:  true,
				Handler:     sdk.Handle(r.refreshExports),
			},
		},
		Resources: []sdk.Resource{{
			URI: "lds://docs/routing", Name: "how routes work", MIMEType: "text/markdown",
			Read: func(context.Context, *sdk.Session) (string, error) { return guide, nil },
		}},
	}
}

// A view is one call's routes, with their servers.
type view struct {
	*table.Table
	children map[string]*child.Child
}

func (r *router) open(ctx context.Context, s *sdk.Session) (view, error) {
	t, err := table.Load(ctx, s)
	if err != nil {
		return view{}, err
	}
	return view{t, r.pool.Match(ctx, s, t.Routes)}, nil
}

// inspect starts no server.
func inspect(ctx context.Context, s *sdk.Session) (found sdk.Inspection) {
	if advice := table.Untrusted(ctx, s); advice != "" {
		found.Checks = append(found.Checks, sdk.Check{Name: "project-routes", Status: sdk.StatusWarn, Evidence: advice})
	}
	t, _ := table.Load(ctx, s)
	for _, name := range t.Names() {
		if _, err := exec.LookPath(t.Routes[name].Command); err != nil && !strings.Contains(t.Routes[name].Command, "/") {
			evidence := err.Error() + "; install it, or take the route out of config.toml"
			found.Checks = append(found.Checks, sdk.Check{Name: "route-" + name, Status: sdk.StatusFail, Evidence: evidence})
		}
	}
	return found
}
