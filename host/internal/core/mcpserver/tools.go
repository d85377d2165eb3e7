package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// progressInterval is the least time between two progress notifications.
const progressInterval = 100 * time.Millisecond

// A Tool is one as tools/list gives it. It spares a launch the slower encoders of go-sdk's own type.
type Tool struct {
	Meta        *toolMeta       `json:"_meta,omitempty"`
	Annotations annotations     `json:"annotations"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Name        string          `json:"name"`
}

type toolMeta struct {
	// AlwaysLoad keeps Claude Code from deferring the tool.
	AlwaysLoad bool `json:"anthropic/alwaysLoad"`
}

// annotations leave out what MCP takes by default, which is the cautious choice: destructive, and open to the world.
type annotations struct {
	Idempotent bool  `json:"idempotentHint"`
	OpenWorld  *bool `json:"openWorldHint,omitempty"`
	ReadOnly   bool  `json:"readOnlyHint"`
}

type listResult struct {
	mcp.ListToolsResult
	Tools []Tool `json:"tools"`
}

// Tools returns tools as tools/list gives them.
func Tools(agent *hub.Agent, tools []catalog.Tool) []Tool {
	listed := make([]Tool, len(tools))
	for i, t := range tools {
		listed[i] = Tool{Name: t.GetName(), Description: agent.Describe(t), InputSchema: t.GetInputSchemaJson()}
		listed[i].Annotations.ReadOnly = t.GetEffect() == pluginv1.Effect_EFFECT_READ
		if !t.GetNetwork() && t.GetEffect() != pluginv1.Effect_EFFECT_EXEC {
			listed[i].Annotations.OpenWorld = new(false)
		}
		if t.GetCore() {
			listed[i].Meta = &toolMeta{AlwaysLoad: true}
		}
	}
	return listed
}

func callTool(ctx context.Context, agent *hub.Agent, req *mcp.CallToolRequest) (hub.Reply, error) {
	reply, err := agent.Call(ctx, req.Params.Name, req.Params.Arguments, progressTo(ctx, req))
	if errors.Is(err, hub.ErrNoSession) {
		data := json.RawMessage(`{"hint":"lds was not launched in a project; call session_start with the project's root"}`)
		return reply, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error(), Data: data}
	}
	if err != nil {
		return reply, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	return reply, nil
}

// finalResult returns the result that ends a call.
func finalResult(ctx context.Context, agent *hub.Agent, req *mcp.CallToolRequest, reply hub.Reply) mcp.Result {
	if ctx.Err() == nil { // the reply to a cancelled call is never sent
		agent.Deliver(&reply)
	}
	result := &callResult{Reply: reply}
	if req.ProtocolVersion() >= StatelessSince {
		result.ResultType = "complete"
	}
	return result
}

type callResult struct {
	mcp.ResultBase
	hub.Reply
	ResultType string `json:"resultType,omitempty"`
}

// progressTo returns a function that passes progress on, if the client asked for it.
func progressTo(ctx context.Context, req *mcp.CallToolRequest) func(*pluginv1.Progress) {
	token := req.Params.GetProgressToken()
	var lastSent time.Time
	lastDone := -1.0
	return func(p *pluginv1.Progress) {
		finished := p.GetTotal() > 0 && p.GetDone() >= p.GetTotal() && p.GetDone() > lastDone
		if token == nil || time.Since(lastSent) < progressInterval && !finished {
			return
		}
		notice := &mcp.ProgressNotificationParams{
			ProgressToken: token,
			Progress:      p.GetDone(),
			Total:         p.GetTotal(),
			Message:       p.GetMessage(),
		}
		if notice.Progress <= lastDone { // MCP requires it to grow
			notice.Progress, notice.Total = lastDone+1, 0
		}
		lastSent, lastDone = time.Now(), notice.Progress
		_ = req.Session.NotifyProgress(ctx, notice) // a client that has gone ends the call anyway
	}
}
