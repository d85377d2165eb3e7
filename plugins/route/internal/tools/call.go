package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/child"
	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const codeNoRoute = "route_not_found"

type callArgs struct {
	URI  string          `json:"uri" desc:"ROUTE://TOOL" max:"500"`
	Args json.RawMessage `json:"args,omitempty" desc:"The tool's arguments"`
}

func (r *router) call(ctx context.Context, s *sdk.Session, args callArgs) (sdk.Content, error) {
	route, tool, _ := strings.Cut(strings.TrimSpace(args.URI), "://")
	if tool == "" {
		return sdk.Content{}, sdk.Errorf(sdk.CodeInvalidArgument, "invalid uri: %s; write ROUTE://TOOL", args.URI)
	}
	if route == "lds" {
		return sdk.Content{}, sdk.Errorf(sdk.CodeInvalidArgument,
			"self-loop blocked: uri %s uses reserved scheme lds://; call the tool itself", args.URI)
	}
	v, err := r.open(ctx, s)
	if err != nil {
		return sdk.Content{}, err
	}
	c, err := v.find(ctx, s, route)
	if err != nil {
		return sdk.Content{}, err
	}
	return forward(ctx, s, c, tool, args.Args)
}

func (v view) find(ctx context.Context, s *sdk.Session, name string) (*child.Child, error) {
	if c := v.children[name]; c != nil {
		return c, nil
	}
	hints := append([]string{"the routes are [" + strings.Join(v.Names(), ", ") + "]"}, v.Problems...)
	if advice := table.Untrusted(ctx, s); advice != "" {
		hints = append(hints, advice)
	}
	return nil, sdk.Errorf(codeNoRoute, "route not found: %s; %s", clip.Line(name, 100), strings.Join(hints, "; "))
}

// forward returns a server's result as it came, but for what is over the session's limit.
func forward(
	ctx context.Context,
	s *sdk.Session,
	c *child.Child,
	tool string,
	args json.RawMessage,
) (sdk.Content, error) {
	result, err := c.Call(ctx, tool, args)
	if err != nil {
		return sdk.Content{}, err
	}
	out := sdk.Content{IsError: result.IsError}
	if result.StructuredContent != nil {
		out.Structured, err = sdk.Marshal(result.StructuredContent)
		if err != nil {
			return out, err
		}
		// It cannot be cut and keep to its schema. The blocks say the same.
		if len(out.Structured) > s.MaxOutput && len(result.Content) == 0 {
			result.Content = []mcp.Content{&mcp.TextContent{Text: string(out.Structured)}}
		}
		if len(out.Structured) > s.MaxOutput {
			out.Structured = nil
		}
	}
	out.Blocks, err = fitBlocks(result.Content, s.MaxOutput)
	return out, err
}
