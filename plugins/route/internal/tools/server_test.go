package tools

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain makes the test binary an MCP server when it is run as a route.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		m.Run()
		return
	}
	if gate := os.Getenv("GATE"); gate != "" {
		for _, err := os.Stat(gate); err != nil; _, err = os.Stat(gate) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
}

type identity struct {
	PID  int      `json:"pid"`
	Args []string `json:"args"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	type request = *mcp.CallToolRequest
	add := func(name string, run func(context.Context, request, map[string]string) *mcp.CallToolResult) {
		mcp.AddTool(
			server,
			&mcp.Tool{Name: name},
			func(ctx context.Context, req request, args map[string]string) (*mcp.CallToolResult, any, error) {
				return run(ctx, req, args), nil, nil
			},
		)
	}
	mcp.AddTool(
		server,
		&mcp.Tool{Name: "who", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, request, struct{}) (*mcp.CallToolResult, identity, error) {
			return nil, identity{os.Getpid(), append(os.Args[2:], os.Getenv("WORD"))}, nil
		},
	)
	add("mixed", func(_ context.Context, _ request, args map[string]string) *mcp.CallToolResult {
		return &mcp.CallToolResult{
			IsError: true,
			Content: []mcp.Content{
				&mcp.TextContent{Text: args["text"]},
				&mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")},
			},
		}
	})
	// wait reports progress, and marks its beginning and its cancellation with files.
	add("wait", func(ctx context.Context, req request, args map[string]string) *mcp.CallToolResult {
		_ = req.Session.NotifyProgress(
			ctx,
			&mcp.ProgressNotificationParams{
				ProgressToken: req.Params.GetProgressToken(),
				Progress:      1,
				Total:         2,
				Message:       "half",
			},
		)
		_ = req.Session.Ping(ctx, nil)
		_ = os.WriteFile(args["dir"]+"/begun", nil, 0o600)
		<-ctx.Done()
		_ = os.WriteFile(args["dir"]+"/cancelled", nil, 0o600)
		return nil
	})
	// crash leaves a new file in dir each time that it is called.
	add("crash", func(_ context.Context, _ request, args map[string]string) *mcp.CallToolResult {
		_, _ = os.CreateTemp(args["dir"], "crash")
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(1)
		return nil
	})
	add("grow", func(context.Context, request, map[string]string) *mcp.CallToolResult {
		add("later", func(context.Context, request, map[string]string) *mcp.CallToolResult { return nil })
		return nil
	})
	return server
}
