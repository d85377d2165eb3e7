// Package client is a bare MCP client for a server on stdio. It adds next to
// nothing to a call's time, and lets a test see the messages as they were sent.
package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
)

// ErrGone means that the server closed its output before it answered.
var ErrGone = errors.New("the server has gone")

// An RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string { return fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message) }

// A Message is a line from the server.
type Message struct {
	ID     int64           `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *RPCError       `json:"error"`
}

// A Client talks to one server process. It is safe for concurrent use.
type Client struct {
	// Instructions is what the server told the model at the start.
	Instructions string

	cmd     *exec.Cmd
	lastID  atomic.Int64
	waiting sync.Map // request id → chan Message
	gone    chan struct{}
	wait    func() error

	writing sync.Mutex
	in      io.WriteCloser

	mu      sync.Mutex
	notices []Message
}

// Start runs cmd, and initializes the connection.
func Start(ctx context.Context, cmd *exec.Cmd) (*Client, error) {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	c := &Client{cmd: cmd, in: in, gone: make(chan struct{}), wait: sync.OnceValue(cmd.Wait)}
	go c.read(out)

	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}`
	var greeting struct {
		Instructions string `json:"instructions"`
	}
	if err := c.Request(ctx, "initialize", json.RawMessage(hello), &greeting); err != nil {
		c.Kill()
		return nil, err
	}
	c.Instructions = greeting.Instructions
	return c, c.send(0, "notifications/initialized", struct{}{})
}

func (c *Client) read(out io.Reader) {
	defer close(c.gone)
	lines := bufio.NewScanner(out)
	lines.Buffer(make([]byte, 64<<10), 1<<30)
	for lines.Scan() {
		var m Message
		if json.Unmarshal(lines.Bytes(), &m) != nil {
			return // so that stray output fails every call
		}
		if m.Method != "" {
			c.mu.Lock()
			c.notices = append(c.notices, m)
			c.mu.Unlock()
		} else if waiter, ok := c.waiting.LoadAndDelete(m.ID); ok {
			waiter.(chan Message) <- m
		}
	}
}

// Request sends a request, and decodes its result into result. The end of ctx
// cancels it.
func (c *Client) Request(ctx context.Context, method string, params, result any) error {
	id, answer := c.lastID.Add(1), make(chan Message, 1)
	c.waiting.Store(id, answer)
	if err := c.send(id, method, params); err != nil {
		return err
	}
	var m Message
	select {
	case m = <-answer:
	case <-ctx.Done():
		return errors.Join(ctx.Err(), c.send(0, "notifications/cancelled", map[string]int64{"requestId": id}))
	case <-c.gone:
		if len(answer) == 0 {
			return ErrGone
		}
		m = <-answer
	}
	if m.Error != nil {
		return m.Error
	}
	return json.Unmarshal(m.Result, result)
}

func (c *Client) send(id int64, method string, params any) error {
	line, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int64  `json:"id,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", id, method, params})
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.in.Write(append(line, '\n')); err != nil {
		return ErrGone
	}
	return nil
}

// Notices returns the notifications of one method that have come so far.
func (c *Client) Notices(method string) (found []Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.notices {
		if m.Method == method {
			found = append(found, m)
		}
	}
	return found
}

// PID returns the server's process id.
func (c *Client) PID() int { return c.cmd.Process.Pid }

// Close ends the server's input, and returns how it exited.
func (c *Client) Close() error {
	_ = c.in.Close()
	<-c.gone
	return c.wait()
}

// Kill ends the server with SIGKILL.
func (c *Client) Kill() {
	_ = c.cmd.Process.Kill()
	_ = c.wait()
}
