// Package launch finds plugin binaries, and starts their processes.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol"
)

const startTimeout = 15 * time.Second

// lifeline is the write end of every plugin's standard input. It is never
// written or closed, so plugins read end of file when the host has gone.
var lifeline *os.File

// DetachStdin returns the real standard input, and puts the plugins' lifeline
// in its place, since go-plugin hands os.Stdin to them. Call it once, before
// any plugin starts.
func DetachStdin() (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdin := os.Stdin
	os.Stdin, lifeline = read, write
	return stdin, nil
}

// CloseLifeline tells every plugin that the host has gone. No plugin can be started after it.
func CloseLifeline() { _ = lifeline.Close() }

// A Link is the connection to a running plugin, and the means to end it.
type Link struct {
	Conn *grpc.ClientConn
	PID  int
	// End ends the process and all that it started, and returns when they are gone.
	End    func(gently bool)
	stderr *tail
}

// LastWords returns the end of a sentence, with what the process wrote to standard error if it wrote anything.
func (l *Link) LastWords() string { return l.stderr.sentence() }

// Start starts a process of the plugin, or connects to one that is attached.
func (i *Image) Start(ctx context.Context, log hclog.Logger) (*Link, error) {
	if i.Attached {
		conn, err := grpc.NewClient("unix:"+i.Path, grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessage)))
		return &Link{Conn: conn, End: func(bool) { _ = conn.Close() }, stderr: newTail()}, err
	}
	if lifeline == nil {
		return nil, errors.New("DetachStdin was not called")
	}
	// Once connected, the socket needs no name: nobody else can reach the
	// plugin, and nothing is left behind after a kill.
	dir, remove, err := socketDir()
	if err != nil {
		return nil, err
	}
	defer remove()
	path, err := i.executable(dir)
	if err != nil {
		return nil, err
	}

	relaxTimers()
	life, abort := context.WithCancel(context.Background())
	cmd := exec.CommandContext(life, path)
	cmd.Env = append(os.Environ(), plugin.EnvUnixSocketDir+"="+dir)
	cmd.SysProcAttr = processAttr()
	cmd.Cancel = func() error {
		err := cmd.Process.Kill()
		hosting.EndFamily(cmd.Process.Pid)
		return err
	}
	l := &Link{stderr: newTail()}
	stray := log.Named(i.Name).StandardWriter(&hclog.StandardLoggerOptions{})
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  hosting.Handshake(),
		Plugins:          hosting.PluginSet(nil),
		Cmd:              cmd,
		SkipHostEnv:      true,
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		StartTimeout:     startTimeout,
		Logger:           quiet{log},
		Stderr:           l.stderr,
		SyncStdout:       stray,
		SyncStderr:       stray,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(protocol.Window),
			grpc.WithStaticConnWindowSize(protocol.Window),
		},
	})
	l.End = func(gently bool) {
		if !gently {
			abort()
		} else {
			_ = cmd.Process.Signal(syscall.SIGTERM) // for a plugin that knows nothing of go-plugin
		}
		defer time.AfterFunc(2*time.Second, abort).Stop()
		client.Kill()
		abort()
		if cmd.Process != nil {
			hosting.EndFamily(cmd.Process.Pid)
		}
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, abort)()
	if l.Conn, err = connect(ctx, client); err != nil {
		l.End(false)
		return nil, fmt.Errorf("%s%s", explain(err), l.stderr.sentence())
	}
	l.PID = cmd.Process.Pid
	return l, nil
}

func connect(ctx context.Context, client *plugin.Client) (*grpc.ClientConn, error) {
	connected, err := client.Client()
	if err != nil {
		return nil, err
	}
	overGRPC, ok := connected.(*plugin.GRPCClient)
	if !ok {
		return nil, errors.New("it does not speak gRPC")
	}
	return overGRPC.Conn, Ping(ctx, overGRPC.Conn)
}

// Ping returns nil if the plugin answers, if only to say that it has no health service.
func Ping(ctx context.Context, conn *grpc.ClientConn) error {
	_, err := grpc_health_v1.NewHealthClient(conn).
		Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName})
	if status.Code(err) == codes.Unimplemented {
		return nil
	}
	return err
}

// explain rewords go-plugin's errors, which speak to a developer of the host.
func explain(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	match := regexp.MustCompile(`API version with plugin\. Plugin version: (\d+), Client`).
		FindStringSubmatch(first)
	if match != nil {
		older := "the plugin"
		if version, _ := strconv.Atoi(match[1]); version > protocol.Version {
			older = "lds"
		}
		return fmt.Sprintf("it speaks protocol %s and this lds speaks protocol %d; upgrade %s", match[1],
			protocol.Version, older)
	}
	if line, ok := strings.CutPrefix(first, "Unrecognized remote plugin message: "); ok && line == "" {
		return "it exited before the handshake"
	} else if ok {
		return fmt.Sprintf("it printed %q in place of the handshake", clip.Line(line, 200))
	}
	return first
}

// quiet drops go-plugin's own account of a process, which the supervisor
// gives better. What the plugin logs comes through Named, and is kept.
type quiet struct{ hclog.Logger }

func (q quiet) Info(msg string, args ...any)  { q.Debug(msg, args...) }
func (q quiet) Warn(msg string, args ...any)  { q.Debug(msg, args...) }
func (q quiet) Error(msg string, args ...any) { q.Debug(msg, args...) }

// A tail keeps a little of a plugin's standard error, to say why it died.
type tail struct {
	mu   sync.Mutex
	kept *clip.Buffer
}

func newTail() *tail { return &tail{kept: clip.NewBuffer(1000)} }

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.kept.Write(p)
}

func (t *tail) sentence() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := strings.TrimSpace(t.kept.String()); text != "" {
		return "; its stderr: " + text
	}
	return ""
}
