package mcpserver

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/host/internal/core/hub"
	"github.com/lds/lds/host/internal/sessiontools"
)

func listResources(agent *hub.Agent) *mcp.ListResourcesResult {
	result := &mcp.ListResourcesResult{Cacheable: private}
	for _, r := range agent.Resources() {
		result.Resources = append(result.Resources,
			&mcp.Resource{URI: r.GetUri(), Name: r.GetName(), Description: r.GetDescription(), MIMEType: r.GetMimeType()})
	}
	return result
}

func listTemplates() *mcp.ListResourceTemplatesResult {
	result := &mcp.ListResourceTemplatesResult{Cacheable: private}
	for _, r := range sessiontools.Templates() {
		result.ResourceTemplates = append(result.ResourceTemplates,
			&mcp.ResourceTemplate{URITemplate: r.GetUri(), Name: r.GetName(), MIMEType: r.GetMimeType()})
	}
	return result
}

func readResource(ctx context.Context, agent *hub.Agent, uri string) (mcp.Result, error) {
	text, mimeType, err := agent.ReadResource(ctx, uri)
	if errors.Is(err, hub.ErrUnknownResource) {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	return &mcp.ReadResourceResult{
		Contents:  []*mcp.ResourceContents{{URI: uri, MIMEType: mimeType, Text: text}},
		Cacheable: private,
	}, nil
}
