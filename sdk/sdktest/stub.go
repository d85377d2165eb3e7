package sdktest

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Stub stands in for another plugin's tool, which the plugin under test calls
// with [sdk.CallTool]. answer gets the arguments, and its result is sent as JSON.
// Call Stub before the call that needs it.
func (h *Host) Stub(tool string, answer func(arguments json.RawMessage) (any, error)) {
	h.stubs.Store(tool, answer)
	h.takeRequests()
}

// StubChecks stands in for the plugin that knows the project's checks, which the
// plugin under test asks with [sdk.FindChecks]. Without it there are none.
func (h *Host) StubChecks(checker sdk.Checker) {
	server := hosting.NewServer(sdk.Plugin{Name: "checker", Checker: checker}, hclog.NewNullLogger())
	h.stubs.Store(checkerKey{}, server)
	h.takeRequests()
}

// checkerKey is where Host.stubs has the server that answers for checks.
type checkerKey struct{}

func (h *Host) takeRequests() {
	if h.Wire.GetHostId() == h.Wire.GetOwner() {
		return
	}
	h.Wire.HostId = h.Wire.GetOwner()
	stream := &requestStream{host: h, ctx: h.t.Context()}
	go func() { _ = h.server.Watch(&pluginv1.WatchRequest{HostId: h.Wire.GetOwner()}, stream) }()
}

// A requestStream answers the requests that the plugin sends to its host.
type requestStream struct {
	grpc.ServerStream
	host *Host
	ctx  context.Context
	// cancels maps the id of each request in progress to its context.CancelFunc.
	cancels sync.Map
}

func (s *requestStream) Context() context.Context { return s.ctx }

func (s *requestStream) Send(notice *pluginv1.WatchResponse) error {
	if cancel, ok := s.cancels.Load(notice.GetCancel()); ok {
		cancel.(context.CancelFunc)()
	}
	if req := notice.GetRequest(); req != nil {
		ctx, cancel := context.WithCancel(s.ctx)
		s.cancels.Store(req.GetId(), cancel)
		go func() {
			defer cancel()
			_, _ = s.host.server.(pluginv1.CoordinationServiceServer).Answer(s.ctx, s.host.answer(ctx, req))
		}()
	}
	return nil
}

// answer gives a request that has no stub an empty answer, as from a host that keeps no undo history.
func (h *Host) answer(ctx context.Context, req *pluginv1.HostRequest) *pluginv1.AnswerRequest {
	answer := &pluginv1.AnswerRequest{Id: req.GetId()}
	stub, _ := h.stubs.Load(checkerKey{})
	switch checker, _ := stub.(pluginv1.CoordinationServiceServer); {
	case req.GetCall() != nil:
		answer.Answer = &pluginv1.AnswerRequest_Result{Result: h.callStub(req.GetCall())}
	case req.GetFindChecks() != nil && checker != nil:
		found, _ := checker.FindChecks(ctx, req.GetFindChecks())
		answer.Answer = &pluginv1.AnswerRequest_FindChecks{FindChecks: found}
	case req.GetRunCheck() != nil && checker != nil:
		run, _ := checker.RunCheck(ctx, req.GetRunCheck())
		answer.Answer = &pluginv1.AnswerRequest_RunCheck{RunCheck: run}
	}
	return answer
}

func (h *Host) callStub(call *pluginv1.CallRequest) *pluginv1.Result {
	var out any
	var err error = sdk.Errorf(sdk.CodeToolUnavailable, "the test has no stub for %s", call.GetTool())
	if answer, ok := h.stubs.Load(call.GetTool()); ok {
		out, err = answer.(func(json.RawMessage) (any, error))(call.GetArgumentsJson())
	}
	if err != nil {
		failure := &pluginv1.Error{Code: sdk.AsError(err).Code, Message: err.Error()}
		return &pluginv1.Result{Outcome: &pluginv1.Result_Error{Error: failure}}
	}
	return &pluginv1.Result{Outcome: &pluginv1.Result_Json{Json: mustJSON(h.t, out)}}
}
