package hostside

import (
	"context"
	"io"

	"google.golang.org/grpc"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// An Answerer serves a request that a plugin makes of the host.
type Answerer = func(context.Context, *pluginv1.HostRequest) *pluginv1.AnswerRequest

// A Server is a plugin in this process.
type Server interface {
	pluginv1.PluginServiceServer
	pluginv1.CoordinationServiceServer
	// AnswerWith sends the plugin's requests straight to host. Call it before any tool.
	AnswerWith(host Answerer)
	// RunCommand runs the command argv[0], and returns its exit status.
	RunCommand(
		ctx context.Context,
		session *pluginv1.Session,
		argv []string,
		stdin io.Reader,
		stdout, stderr io.Writer,
	) int
	// Shutdown cancels background work, and waits for it and for the calls in
	// flight until ctx ends.
	Shutdown(ctx context.Context) error
}

// CallLocal runs a tool of a server in this process. progress may be nil.
func CallLocal(
	ctx context.Context,
	server pluginv1.PluginServiceServer,
	req *pluginv1.CallRequest,
	progress func(*pluginv1.Progress),
) (*pluginv1.Result, error) {
	stream := &localStream{ctx: ctx, progress: progress}
	err := server.Call(req, stream)
	return stream.result, err
}

type localStream struct {
	grpc.ServerStream
	ctx      context.Context
	progress func(*pluginv1.Progress)
	result   *pluginv1.Result
}

func (s *localStream) Context() context.Context { return s.ctx }

func (s *localStream) Send(event *pluginv1.CallResponse) error {
	if result := event.GetResult(); result != nil {
		s.result = result
	} else if s.progress != nil {
		s.progress(event.GetProgress())
	}
	return nil
}
