package sdktest

import (
	"context"
	"encoding/json"

	"google.golang.org/grpc"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Stub stands in for another plugin's tool, which the plugin under test calls
// with [sdk.CallTool]. answer gets the arguments, and its result is sent as JSON.
// Call Stub before the call that needs it.
func (h *Host) Stub(tool string, answer func(arguments json.RawMessage) (any, error)) {
	h.stubs.Store(tool, answer)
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
}

func (s *requestStream) Context() context.Context { return s.ctx }

func (s *requestStream) Send(notice *pluginv1.WatchResponse) error {
	// Any request but a call gets an empty answer, as from a host that keeps no undo history.
	answer := &pluginv1.AnswerRequest{Id: notice.GetRequest().GetId()}
	if call := notice.GetRequest().GetCall(); call != nil {
		answer.Answer = &pluginv1.AnswerRequest_Result{Result: s.host.callStub(call)}
	}
	_, err := s.host.server.(pluginv1.CoordinationServiceServer).Answer(s.ctx, answer)
	return err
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
