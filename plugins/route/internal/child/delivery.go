package child

import (
	"context"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The MCP library gives the same error for a call that ended its server as for one that came too late to be sent.
// Only the second is safe to send again, so the connection notes each message that it writes.

type deliveredKey struct{}

// watchDelivery returns a context, and a flag that is set when a message is written to a server under that context.
func watchDelivery(ctx context.Context) (context.Context, *atomic.Bool) {
	delivered := new(atomic.Bool)
	return context.WithValue(ctx, deliveredKey{}, delivered), delivered
}

// A watchedTransport makes connections that set the flag of watchDelivery.
type watchedTransport struct{ mcp.Transport }

func (t watchedTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	return watchedConnection{connection}, err
}

type watchedConnection struct{ mcp.Connection }

func (c watchedConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if delivered, ok := ctx.Value(deliveredKey{}).(*atomic.Bool); ok && err == nil {
		delivered.Store(true)
	}
	return err
}
