package sdk

import (
	"context"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/lds/lds/sdk/idle"
	"github.com/lds/lds/sdk/internal/hostside"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// A server speaks the plugin protocol for a Plugin.
type server struct {
	pluginv1.UnimplementedPluginServiceServer
	pluginv1.UnimplementedCoordinationServiceServer

	plugin   Plugin
	log      hclog.Logger
	life     context.Context
	end      context.CancelFunc
	changed  chan struct{}
	busy     tally
	hosts    hostRequests
	gateways gateways
	// ownHost is set if the plugin is served by the host's own process.
	ownHost hostside.Answerer
	// cancels maps the id of each call in progress to its context.CancelFunc.
	cancels sync.Map
}

func init() {
	hostside.NewServer = func(p any, log hclog.Logger) hostside.Server { return newServer(p.(Plugin), log) }
	hostside.Session = func(wire *pluginv1.Session) any { return sessionFromProto(wire) }
}

func newServer(p Plugin, log hclog.Logger) *server {
	life, end := context.WithCancel(context.Background())
	return &server{plugin: p, log: log, life: life, end: end, changed: make(chan struct{}, 1)}
}

// AnswerWith implements hostside.Server.
func (s *server) AnswerWith(host hostside.Answerer) { s.ownHost = host }

// Shutdown implements hostside.Server.
func (s *server) Shutdown(ctx context.Context) error {
	s.end()
	return s.busy.wait(ctx)
}

func (s *server) bind(ctx context.Context) context.Context {
	return context.WithValue(hclog.WithContext(ctx, s.log), serverKey{}, s)
}

// contain turns a panic into *err. It must be deferred.
func (s *server) contain(what string, err *error) {
	if r := recover(); r != nil {
		s.log.Error("panic", "in", what, "panic", r, "stack", string(debug.Stack()))
		*err = Errorf(CodeInternal, "%s panicked: %v. This is a bug in the %s plugin; tell its author", what, r,
			s.plugin.Name)
	}
}

// Describe implements the protocol.
func (s *server) Describe(_ context.Context, req *pluginv1.DescribeRequest) (_ *pluginv1.DescribeResponse, err error) {
	defer s.contain("the manifest", &err)
	manifest, err := s.plugin.manifest(settingsFromProto(req.GetSettings()))
	return &pluginv1.DescribeResponse{Manifest: manifest}, err
}

// Call implements the protocol.
func (s *server) Call(req *pluginv1.CallRequest, stream pluginv1.PluginService_CallServer) error {
	s.busy.add()
	defer s.busy.done()
	defer idle.Work()()
	ctx, cancel := context.WithCancel(s.bind(stream.Context()))
	defer cancel()
	if id := req.GetCallId(); id != "" {
		s.cancels.Store(id, cancel)
		defer s.cancels.Delete(id)
	}
	progress := &reporter{stream: stream}
	result, err := s.call(context.WithValue(ctx, progressKey{}, progress), req)
	if err != nil {
		result = errorResult(err)
	}
	result.Run = progress.close()
	return stream.Send(&pluginv1.CallResponse{Event: &pluginv1.CallResponse_Result{Result: result}})
}

// Cancel implements the protocol.
func (s *server) Cancel(_ context.Context, req *pluginv1.CancelRequest) (*pluginv1.CancelResponse, error) {
	cancel, found := s.cancels.Load(req.GetCallId())
	if found {
		cancel.(context.CancelFunc)()
	}
	return &pluginv1.CancelResponse{Found: found}, nil
}

func (s *server) call(ctx context.Context, req *pluginv1.CallRequest) (_ *pluginv1.Result, err error) {
	defer s.contain(req.GetTool(), &err)
	session := sessionFromProto(req.GetSession())
	tool, err := s.find(ctx, session, req.GetTool())
	if err != nil {
		return nil, err
	}
	session.Tool, session.Effect = tool.Name, tool.Effect
	if !tool.OwnTimeout && session.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, session.Timeout)
		defer cancel()
	}
	out, err := tool.Handler.run(ctx, session, req.GetArgumentsJson())
	if err != nil {
		return nil, err
	}
	return tool.result(out, session), nil
}

func (s *server) find(ctx context.Context, session *Session, name string) (*Tool, error) {
	among := func(tools []Tool) *Tool {
		for i := range tools {
			if tools[i].Name == name && tools[i].offered(session.Settings) {
				return &tools[i]
			}
		}
		return nil
	}
	if tool := among(s.plugin.Tools); tool != nil {
		return tool, nil
	}
	project, err := s.projectTools(ctx, session)
	if err != nil {
		return nil, err
	}
	if tool := among(project.Tools); tool != nil {
		return tool, nil
	}
	return nil, Errorf(CodeNotFound, "%s is no longer offered; list the tools again. %s", name,
		strings.Join(project.Problems, "; "))
}

func (s *server) projectTools(ctx context.Context, session *Session) (ProjectTools, error) {
	if s.plugin.ProjectTools == nil {
		return ProjectTools{}, nil
	}
	return s.plugin.ProjectTools(ctx, session)
}

// ListProjectTools implements the protocol.
func (s *server) ListProjectTools(
	ctx context.Context,
	req *pluginv1.ListProjectToolsRequest,
) (_ *pluginv1.ListProjectToolsResponse, err error) {
	defer s.contain("listing the project's tools", &err)
	session := sessionFromProto(req.GetSession())
	project, err := s.projectTools(s.bind(ctx), session)
	if err != nil {
		return nil, err
	}
	tools, faults := describeTools(project.Tools, session.Settings)
	problems := validTexts(project.Problems)
	if faults != nil {
		problems = append(problems, faults.Error())
	}
	return &pluginv1.ListProjectToolsResponse{
		Tools:    tools,
		Files:    validTexts(project.Files),
		Volatile: project.Volatile,
		Problems: problems,
	}, nil
}

// ReadResource implements the protocol.
func (s *server) ReadResource(
	ctx context.Context,
	req *pluginv1.ReadResourceRequest,
) (_ *pluginv1.ReadResourceResponse, err error) {
	defer s.contain(req.GetUri(), &err)
	for _, r := range s.plugin.Resources {
		if r.URI == req.GetUri() {
			text, err := r.Read(s.bind(ctx), sessionFromProto(req.GetSession()))
			return &pluginv1.ReadResourceResponse{Text: validText(text)}, err
		}
	}
	return nil, status.Errorf(codes.NotFound, "no resource %s", req.GetUri())
}

// Inspect implements the protocol.
func (s *server) Inspect(ctx context.Context, req *pluginv1.InspectRequest) (_ *pluginv1.InspectResponse, err error) {
	defer s.contain("the inspection", &err)
	var found Inspection
	if s.plugin.Inspect != nil {
		found = s.plugin.Inspect(s.bind(ctx), sessionFromProto(req.GetSession()))
	}
	reply := &pluginv1.InspectResponse{Info: validTexts(found.Info)}
	for _, c := range found.Checks {
		reply.Checks = append(reply.Checks,
			&pluginv1.Check{Name: c.Name, Status: string(c.Status), Evidence: validText(c.Evidence)})
	}
	return reply, nil
}

// Watch implements the protocol.
func (s *server) Watch(req *pluginv1.WatchRequest, stream pluginv1.PluginService_WatchServer) error {
	outbox := s.hosts.outbox(req.GetHostId())
	for {
		notice := &pluginv1.WatchResponse{ToolsChanged: true}
		select {
		case <-stream.Context().Done():
			return nil
		case <-s.changed:
		case notice = <-outbox:
		}
		if err := stream.Send(notice); err != nil {
			return err
		}
	}
}

// EndOwner implements the protocol.
func (s *server) EndOwner(
	ctx context.Context,
	req *pluginv1.EndOwnerRequest,
) (_ *pluginv1.EndOwnerResponse, err error) {
	defer s.contain("the end of an owner", &err)
	if s.plugin.OwnerEnded != nil {
		s.plugin.OwnerEnded(s.bind(ctx), req.GetOwner())
	}
	return &pluginv1.EndOwnerResponse{}, nil
}

// Drain implements the protocol.
func (s *server) Drain(ctx context.Context, _ *pluginv1.DrainRequest) (*pluginv1.DrainResponse, error) {
	return &pluginv1.DrainResponse{}, s.busy.wait(ctx)
}
