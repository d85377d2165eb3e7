// Package stdio is MCP's stdio transport. Unlike go-sdk's, it answers a
// malformed line and goes on, and it sends the replies that are still due when
// its input ends.
package stdio

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Transport carries one message a line.
type Transport struct {
	In  io.Reader
	Out io.Writer
}

// Connect implements mcp.Transport.
func (t Transport) Connect(context.Context) (mcp.Connection, error) {
	c := &conn{
		out:      t.Out,
		incoming: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		settled:  make(chan struct{}, 1),
		due:      map[jsonrpc.ID]bool{},
	}
	// Reading cannot be interrupted, so this goroutine may last until the process exits.
	go c.readAll(t.In)
	return c, nil
}

type conn struct {
	incoming  chan jsonrpc.Message
	closed    chan struct{}
	closeOnce sync.Once

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// due holds the requests in flight: true if the client wants the reply,
	// false if it has cancelled.
	due     map[jsonrpc.ID]bool
	settled chan struct{} // signalled when one leaves due
}

func (c *conn) readAll(in io.Reader) {
	defer close(c.incoming)
	for line, tooLong := range lines(in) {
		msg, refusal := decode(line, tooLong)
		if refusal != nil {
			_ = c.writeLine(refusal)
			continue
		}
		// A subscription has no reply until it ends, so it is not waited for.
		if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
			c.mu.Lock()
			c.due[req.ID] = true
			c.mu.Unlock()
		}
		select {
		case c.incoming <- msg:
		case <-c.closed:
			return
		}
	}
	for c.owesReplies() {
		select {
		case <-c.settled:
		case <-c.closed:
			return
		}
	}
}

func (c *conn) owesReplies() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.due) > 0
}

func (c *conn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.closed:
	case msg, ok := <-c.incoming:
		if ok {
			return msg, nil
		}
	}
	return nil, io.EOF
}

func (c *conn) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := encode(msg)
	reply, isReply := msg.(*jsonrpc.Response)
	if err != nil || !isReply {
		if err == nil {
			err = c.writeLine(data)
		}
		return err
	}
	// The request leaves due before its reply is out, since the client may then
	// use the id again. go-sdk does not close while a reply is being written.
	c.mu.Lock()
	wanted, known := c.due[reply.ID]
	delete(c.due, reply.ID)
	c.mu.Unlock()
	if wanted || !known {
		err = c.writeLine(data)
	}
	select {
	case c.settled <- struct{}{}:
	default:
	}
	return err
}

// encode spares a result, which is compact JSON already, another pass.
func encode(msg jsonrpc.Message) ([]byte, error) {
	reply, ok := msg.(*jsonrpc.Response)
	if !ok || reply.Error != nil || len(reply.Result) == 0 {
		return jsonrpc.EncodeMessage(msg)
	}
	id, err := json.Marshal(reply.ID.Raw())
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), reply.Result, []byte("}")), err
}

// DropResponse is how go-sdk tells of a request that the client has cancelled.
func (c *conn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.due[id] {
		c.due[id] = false
	}
}

func (c *conn) writeLine(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}

func (c *conn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *conn) SessionID() string { return "" }
