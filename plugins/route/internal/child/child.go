// Package child runs the MCP servers behind routes. Each starts when it is
// first needed, and again after it has exited.
//
// A slow server holds up a tool list by 1.5 s at most, and its exports join when it answers.
// From then on they are cached. A message may have 64 MiB. The session's output limit covers
// all of a result's blocks together: the longest texts are cut first, a block that still does
// not fit is left out, and a last block says so. Images and sounds have 5 MiB together
// instead. Structured content over the limit is dropped.
package child

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
)

// The error codes of a route's own failure.
const (
	CodeUnavailable = "route_unavailable"
	CodeCrashed     = "route_crashed"
	CodeUpstream    = "upstream_error"
)

// A Child is the server of one route. It is safe for concurrent use.
type Child struct {
	route  table.Route
	client *mcp.Client
	// life ends when the route has gone. It carries the sdk's values.
	life    context.Context
	end     context.CancelFunc
	callers sync.Map // progress token → context.Context
	listing listing

	mu      sync.Mutex
	current *process
}

func newChild(ctx context.Context, s *sdk.Session, route table.Route) *Child {
	c := &Child{route: route}
	c.life, c.end = context.WithCancel(context.WithoutCancel(ctx))
	c.listing.open(s, route)
	c.client = mcp.NewClient(&mcp.Implementation{Name: "lds", Version: protocol.BuildVersion()}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if caller, ok := c.callers.Load(fmt.Sprint(req.Params.ProgressToken)); ok {
				sdk.Progress(caller.(context.Context), req.Params.Progress, req.Params.Total, req.Params.Message)
			}
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.Refresh() },
	})
	return c
}

// running returns the live process. However many callers find none, one starts.
func (c *Child) running(ctx context.Context) (*process, error) {
	c.mu.Lock()
	if p := c.current; p == nil || isClosed(p.gone) || isClosed(p.ready) && p.err != nil {
		c.current = &process{
			ready:  make(chan struct{}),
			gone:   make(chan struct{}),
			stderr: clip.NewBuffer(1000),
			log:    sdk.Logger(ctx).Named(c.route.Name),
		}
		go c.current.run(c.life, c.client, c.route)
	}
	p := c.current
	c.mu.Unlock()
	select {
	case <-p.ready:
		return p, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// use runs one request on the server, within the route's timeout. It is sent
// again only if it is known not to have been sent.
func (c *Child) use(ctx context.Context, what string, request func(context.Context, *mcp.ClientSession) error) error {
	for first := true; ; first = false {
		p, err := c.running(ctx)
		if err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, timeout(c.route))
		watched, delivered := watchDelivery(limited)
		err = request(watched, p.session)
		cancel()
		refusal, refused := errors.AsType[*jsonrpc.Error](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, context.DeadlineExceeded):
			return sdk.Errorf(sdk.CodeTimeout, "route timeout (%ds): %s; the route's timeout_secs sets that",
				c.route.TimeoutSecs, what)
		case refused && !errors.Is(err, mcp.ErrConnectionClosed):
			return sdk.Errorf(CodeUpstream, "upstream mcp error: %s", refusal.Message).WithDetails(refusal)
		}
		select {
		case <-p.gone:
		case <-time.After(3 * grace):
			return sdk.Errorf(CodeUpstream, "upstream mcp error: %v", err)
		}
		if !first || delivered.Load() {
			return sdk.Errorf(CodeCrashed,
				"the route %s has exited (%v)%s. It restarts on the next call; this one may have taken effect",
				c.route.Name, err, p.stderrNote())
		}
	}
}

// Call calls one of the server's tools, and passes on its progress.
func (c *Child) Call(ctx context.Context, tool string, args json.RawMessage) (result *mcp.CallToolResult, err error) {
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	token := rand.Text()
	c.callers.Store(token, ctx)
	defer c.callers.Delete(token)
	err = c.use(ctx, clip.Line(tool, 100), func(ctx context.Context, session *mcp.ClientSession) (err error) {
		params := &mcp.CallToolParams{Name: tool, Arguments: args}
		params.SetProgressToken(token)
		result, err = session.CallTool(ctx, params)
		return err
	})
	if err == nil {
		c.relistIfFailed()
	}
	return result, err
}
