package rig

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/lds/lds/e2e/client"
)

// A Remote is a running `lds serve`, which ends with the test.
type Remote struct {
	// URL is its MCP endpoint on loopback.
	URL, Port, Root, ApprovalCode string
	Cmd                           *exec.Cmd
	// Stop sends SIGTERM, and returns how the server exited.
	Stop func() error
}

// ServeHTTP starts `lds serve` with the given arguments, by default on a free port.
func (w *World) ServeHTTP(args ...string) *Remote {
	w.t.Helper()
	r := &Remote{Cmd: w.Command(w.Host, append([]string{"serve", "--port", "0"}, args...)...)}
	out, err := r.Cmd.StdoutPipe()
	w.Must(err)
	w.Must(r.Cmd.Start())
	r.Stop = sync.OnceValue(func() error {
		_ = r.Cmd.Process.Signal(syscall.SIGTERM)
		return r.Cmd.Wait()
	})
	w.t.Cleanup(func() { _ = r.Stop() })
	fields := map[string]*string{"URL": &r.URL, "Root": &r.Root, "Approval code": &r.ApprovalCode}
	for lines := bufio.NewScanner(out); r.ApprovalCode == "" && lines.Scan(); {
		if name, value, _ := strings.Cut(lines.Text(), ":"); fields[name] != nil {
			*fields[name] = strings.TrimSpace(value)
		}
	}
	parsed, err := url.Parse(r.URL)
	if err != nil || r.ApprovalCode == "" {
		w.t.Fatalf("lds serve %q did not start", args)
	}
	r.Port = parsed.Port()
	return r
}

// A Caller is a bare client of a Remote.
type Caller struct {
	URL string
	// Header goes with each request.
	Header http.Header
	http   *http.Client
}

// Caller returns a client that has the given token, and connections of its own.
func (r *Remote) Caller(token string) *Caller {
	return &Caller{URL: r.URL, http: &http.Client{Transport: &http.Transport{}}, Header: http.Header{
		"Authorization": {"Bearer " + token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}}
}

// An HTTPReply is the answer to a request.
type HTTPReply struct {
	Status int
	Header http.Header
	Body   string
}

// Post sends one message. A failure to connect has status 0.
func (c *Caller) Post(message string) HTTPReply {
	req, _ := http.NewRequest(http.MethodPost, c.URL, strings.NewReader(message))
	req.Header, req.Host = c.Header, c.Header.Get("Host")
	reply, err := c.http.Do(req)
	if err != nil {
		return HTTPReply{Body: err.Error()}
	}
	defer func() { _ = reply.Body.Close() }()
	var body bytes.Buffer
	_, _ = io.Copy(&body, reply.Body)
	return HTTPReply{reply.StatusCode, reply.Header, body.String()}
}

// Open begins a new MCP session, which later messages belong to.
func (c *Caller) Open() HTTPReply {
	c.Header.Del("Mcp-Session-Id")
	reply := c.Post(
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
			`"clientInfo":{"name":"e2e","version":"1"}}}`,
	)
	if reply.Status == http.StatusOK {
		c.Header.Set("Mcp-Session-Id", reply.Header.Get("Mcp-Session-Id"))
		c.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return reply
}

// CallTool calls a tool in the open session, where no other call may be in flight.
func (c *Caller) CallTool(tool string, args Args) (result client.Result, err error) {
	params, _ := json.Marshal(Args{"name": tool, "arguments": args})
	reply := c.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + string(params) + "}")
	var m client.Message
	if _, data, _ := strings.Cut(reply.Body, "data: "); json.Unmarshal([]byte(data), &m) != nil {
		return result, fmt.Errorf("status %d: %s", reply.Status, reply.Body)
	}
	if m.Error != nil {
		return result, m.Error
	}
	return result, json.Unmarshal(m.Result, &result)
}
