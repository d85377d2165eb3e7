package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	// grace is how long a server gets to exit after the end of its input.
	grace      = time.Second
	maxMessage = 64 << 20
	// handshakeRevision is tried first, as some servers exit when asked in a later one.
	handshakeRevision = "2025-11-25"
)

// A process is one run of a route's server.
type process struct {
	// ready is closed once session or err is set, and gone once it has exited.
	ready, gone chan struct{}
	session     *mcp.ClientSession
	err         error
	log         hclog.Logger

	mu     sync.Mutex
	stderr *clip.Buffer
}

// run starts the server, and returns when it has exited or life has ended.
func (p *process) run(life context.Context, client *mcp.Client, route table.Route) {
	defer close(p.gone)
	err := p.connect(life, client, route, handshakeRevision)
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if refused && (refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == mcp.CodeUnsupportedProtocolVersion) {
		err = p.connect(life, client, route, "")
	}
	if err != nil {
		p.err = sdk.Errorf(CodeUnavailable, "the route %s cannot start: %v%s", route.Name, err, p.stderrNote())
		close(p.ready)
		return
	}
	close(p.ready)
	defer context.AfterFunc(life, func() { _ = p.session.Close() })()
	_ = p.session.Wait()
}

// connect starts the server and sets p.session, whose end stops it.
func (p *process) connect(life context.Context, client *mcp.Client, route table.Route, revision string) error {
	program := route.Command
	if strings.HasPrefix(program, "~/") {
		program = roots.Abs("", program)
	}
	env := proc.Environ(nil, table.NestedEnv+"=1")
	for name, value := range route.Env {
		env = append(env, name+"="+value)
	}
	cmd := proc.Cmd{Argv: append([]string{program}, route.Args...), Dir: route.Dir, Env: env, Stderr: p, MaxOutput: 1}
	// The server outlasts life by its calls in flight. An empty session leaves it
	// unconfined, and in lds's own folder unless the route has one.
	running, stop := context.WithCancel(context.WithoutCancel(life))
	server, err := proc.Start(running, &sdk.Session{}, cmd)
	if err != nil {
		stop()
		return err
	}
	pipes := serverPipes{server, stop}

	ctx, cancel := context.WithTimeout(life, timeout(route))
	defer cancel()
	transport := &mcp.IOTransport{Reader: io.NopCloser(server.Stdout), Writer: pipes, MaxLineLength: maxMessage}
	p.session, err = client.Connect(ctx, watchedTransport{transport}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		_ = pipes.Close()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer in %s", timeout(route))
	}
	return err
}

// serverPipes writes to a server, and stops it when closed.
type serverPipes struct {
	server *proc.Child
	stop   context.CancelFunc
}

func (s serverPipes) Write(message []byte) (int, error) { return s.server.Stdin.Write(message) }

// Close ends the server's input, and gives it a moment to exit before it is stopped.
func (s serverPipes) Close() error {
	_ = s.server.Stdin.Close()
	timer := time.AfterFunc(grace, s.stop)
	defer timer.Stop()
	defer s.stop()
	_, _ = s.server.Wait()
	_ = s.server.Stdout.Close()
	return nil
}

func timeout(route table.Route) time.Duration { return time.Duration(route.TimeoutSecs) * time.Second }

// Write takes the server's standard error.
func (p *process) Write(text []byte) (int, error) {
	p.log.Debug(clip.Line(strings.TrimSpace(string(text)), 1000))
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

// stderrNote returns what the server printed, as the end of a message.
func (p *process) stderrNote() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text := strings.TrimSpace(p.stderr.String()); text != "" {
		return "; its stderr: " + text
	}
	return ""
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
