// Package stdio is MCP's stdio transport. Unlike go-sdk's, it answers a
// malformed line and goes on, and it sends the replies that are still due when
// its input ends.
//
// A message may have 64 MiB.
package stdio

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/lds/lds/host/internal/core/backpressure"
)

// A Transport carries one message a line.
type Transport struct {
	In  io.Reader
	Out io.Writer
}

// Messages wait in a queue while the client is behind with its replies. The queue
// lets a client write a long script before it reads anything.
const maxQueued, maxQueuedBytes = 1 << 15, 32 << 20

// Connect implements mcp.Transport.
func (t Transport) Connect(context.Context) (mcp.Connection, error) {
	c := &conn{
		out:       t.Out,
		queue:     make(chan *queued, maxQueued),
		queueRoom: semaphore.NewWeighted(maxQueuedBytes),
		settled:   make(chan struct{}, 1),
		due:       map[jsonrpc.ID]*request{},
	}
	c.life, c.end = context.WithCancel(context.Background())
	// Reading cannot be interrupted, so this goroutine may last until the process exits.
	go c.readAll(t.In)
	return c, nil
}

type conn struct {
	// life ends when the connection is closed.
	life context.Context
	end  context.CancelFunc

	queue     chan *queued
	queueRoom *semaphore.Weighted
	gate      backpressure.Gate

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	due     map[jsonrpc.ID]*request
	settled chan struct{} // signalled when a request leaves due
}

type queued struct {
	message jsonrpc.Message
	size    int64
}

// A request is one that has been passed on and not yet answered.
type request struct {
	cancelled bool
	leaveGate func()
}

func (c *conn) readAll(in io.Reader) {
	defer close(c.queue)
	for line, tooLong := range lines(in) {
		msg, refusal := decode(line, tooLong)
		if refusal != nil {
			_ = c.writeLine(refusal)
			continue
		}
		size := min(int64(len(line)), maxQueuedBytes)
		if c.queueRoom.Acquire(c.life, size) != nil {
			return
		}
		select {
		case c.queue <- &queued{msg, size}:
		case <-c.life.Done():
			return
		}
		// The next read blocks this thread. The message would then wait for another to wake.
		runtime.Gosched()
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
	case <-c.life.Done():
		return nil, io.EOF
	case next, ok := <-c.queue:
		if ok {
			c.queueRoom.Release(next.size)
			return next.message, c.admit(next.message)
		}
	}
	for c.owesReplies() && c.life.Err() == nil {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.life.Done():
		case <-c.settled:
		}
	}
	return nil, io.EOF
}

// admit waits until there is room for a request, and notes that its reply is due.
func (c *conn) admit(msg jsonrpc.Message) error {
	req, ok := msg.(*jsonrpc.Request)
	// A subscription has no reply until it ends, so it is not waited for.
	if !ok || !req.IsCall() || req.Method == "subscriptions/listen" {
		return nil
	}
	leaveGate, err := c.gate.Admit(c.life)
	if err != nil {
		return io.EOF
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due[req.ID] = &request{leaveGate: leaveGate}
	return nil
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
	req := c.due[reply.ID]
	delete(c.due, reply.ID)
	c.mu.Unlock()
	defer c.gate.Writing()()
	if req != nil {
		req.leaveGate()
	}
	if req == nil || !req.cancelled {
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
	if req := c.due[id]; req != nil {
		req.cancelled = true
	}
}

func (c *conn) writeLine(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}

func (c *conn) Close() error {
	c.end()
	return nil
}

func (c *conn) SessionID() string { return "" }
