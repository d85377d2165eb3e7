package child

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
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
	// grace is how long a server gets after the end of its input, and again after SIGTERM.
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
	cmd, err := p.connect(life, client, route, handshakeRevision)
	if refusal, ok := errors.AsType[*jsonrpc.Error](
		err,
	); ok &&
		(refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == mcp.CodeUnsupportedProtocolVersion) {
		killGroup(cmd)
		cmd, err = p.connect(life, client, route, "")
	}
	defer killGroup(cmd)
	if err != nil {
		p.err = sdk.Errorf(CodeUnavailable, "the route %s cannot start: %v%s", route.Name, err, p.lastWords())
		close(p.ready)
		return
	}
	close(p.ready)
	defer context.AfterFunc(life, func() { _ = p.session.Close() })()
	_ = p.session.Wait()
}

func (p *process) connect(
	life context.Context,
	client *mcp.Client,
	route table.Route,
	revision string,
) (cmd *exec.Cmd, err error) {
	program := route.Command
	if strings.HasPrefix(program, "~/") {
		program = roots.Abs("", program)
	}
	cmd = exec.Command(program, route.Args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = route.Dir, p, grace, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = proc.Environ(nil, table.NestedEnv+"=1")
	for name, value := range route.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	ctx, cancel := context.WithTimeout(life, timeout(route))
	defer cancel()
	transport := &mcp.CommandTransport{Command: cmd, TerminateDuration: grace, MaxLineLength: maxMessage}
	if p.session, err = client.Connect(
		ctx,
		transport,
		&mcp.ClientSessionOptions{ProtocolVersion: revision},
	); errors.Is(
		err,
		context.DeadlineExceeded,
	) {
		err = fmt.Errorf("it did not answer in %s", timeout(route))
	}
	return cmd, err
}

// killGroup ends what a launcher such as npx has started.
func killGroup(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}

func timeout(route table.Route) time.Duration { return time.Duration(route.TimeoutSecs) * time.Second }

// Write takes the server's standard error.
func (p *process) Write(text []byte) (int, error) {
	p.log.Debug(clip.Line(strings.TrimSpace(string(text)), 1000))
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

func (p *process) lastWords() string {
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
