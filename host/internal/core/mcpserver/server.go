// Package mcpserver presents one agent's view of the hub as an MCP server.
//
// A result's text and its structured form are each complete, since some clients show only one,
// and no tool has an outputSchema. Gemini CLI fails on a result whose text is JSON but no object,
// such as 42, so for that client such a result also carries an empty structuredContent.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/sdk/protocol"
)

// StatelessSince is the first revision of MCP that has no sessions.
const StatelessSince = "2026-07-28"

// New returns the MCP server for agent. With mayAnswer, the client is trusted to
// put the agent's requests to the person, and to bring back their answers.
//
// Tools and resources are not registered with go-sdk, but answered for in a
// middleware: they depend on the session, and registering one parses its
// schema, which would slow every launch.
func New(agent *hub.Agent, mayAnswer bool, log hclog.Logger) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "lds", Version: protocol.BuildVersion()}, &mcp.ServerOptions{
		Instructions: agent.Instructions(),
		Capabilities: &mcp.ServerCapabilities{
			Tools:     &mcp.ToolCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{},
		},
	})
	// go-sdk sends list_changed only when its own list changes. No client sees that list.
	agent.OnToolsChanged(func() {
		server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	})
	roots, calls := &clientRoots{agent: agent}, &caller{agent: agent}
	introduce := func(info *mcp.Implementation, offers *mcp.ClientCapabilities) {
		agent.SetClient(cmp.Or(info, &mcp.Implementation{}).Name, mayAnswer && showsForms(offers))
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
			defer func() {
				if r := recover(); r != nil {
					log.Error("panic", "method", method, "panic", r, "stack", string(debug.Stack()))
					result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("a bug in lds: %v", r)}
				}
			}()
			switch req := req.(type) {
			case *mcp.CallToolRequest:
				introduce(req.ClientInfo(), req.ClientCapabilities())
				if question := roots.beforeCall(ctx, req); question != nil {
					return question, nil
				}
				return calls.serve(ctx, req)
			case *mcp.ListToolsRequest:
				introduce(req.ClientInfo(), req.ClientCapabilities())
				roots.ask(ctx, req.Session, req.ClientCapabilities())
				tools := Tools(agent, agent.Tools(ctx))
				go agent.Register(context.WithoutCancel(ctx)) // the list need not wait for the disk
				return &listResult{mcp.ListToolsResult{Cacheable: private}, tools}, nil
			case *mcp.ListResourcesRequest:
				return listResources(agent), nil
			case *mcp.ListResourceTemplatesRequest:
				return listTemplates(), nil
			case *mcp.ReadResourceRequest:
				return readResource(ctx, agent, req.Params.URI)
			}
			return next(ctx, method, req)
		}
	})
	return server
}

// private marks an answer as this client's alone, and as soon stale.
var private = mcp.Cacheable{CacheScope: "private"}
