package sdk

import (
	"context"
	"encoding/json"

	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// The error codes that only [CallTool] gives.
const (
	// CodeToolUnavailable means that no plugin offers the tool here.
	CodeToolUnavailable = "tool_unavailable"
	// CodeToolNotAllowed means that the tool exists, and that the operator's
	// policy leaves it out or it can do more than the tool that calls it.
	CodeToolNotAllowed = "tool_not_allowed"
	// CodeCallLoop means that a call of the tool is already waiting for this one.
	CodeCallLoop = "call_loop"
)

// CallTool calls any plugin's tool through the host, as the session's agent and
// under the same policy and audit. A Read tool can call only Read tools.
//
// The arguments are encoded as JSON. The result is decoded as Out, which must
// be a string for a tool that returns plain text. A tool's failure is an
// [*Error] whose Details is a [json.RawMessage].
//
// ctx must derive from a context that the sdk passed in, to a handler or to
// [Background] work. Its end cancels the call.
func CallTool[Out any](ctx context.Context, s *Session, name string, arguments any) (out Out, err error) {
	call := &pluginv1.CallRequest{Session: s.wire, Tool: validText(name)}
	if call.ArgumentsJson, err = Marshal(arguments); err != nil {
		return out, Errorf(CodeInternal, "the arguments for %s are not JSON: %w", name, err)
	}
	answer, err := askHost(ctx, s, &pluginv1.HostRequest{Request: &pluginv1.HostRequest_Call{Call: call}})
	if err != nil {
		return out, err
	}
	var data []byte
	switch outcome := answer.GetResult().GetOutcome().(type) {
	case *pluginv1.Result_Error:
		return out, errorFromProto(outcome.Error)
	case *pluginv1.Result_Json:
		data = outcome.Json
	case *pluginv1.Result_Text:
		data, _ = json.Marshal(outcome.Text)
	case *pluginv1.Result_Content:
		if content, ok := any(&out).(*Content); ok {
			content.Structured, content.IsError = outcome.Content.GetStructuredJson(), outcome.Content.GetIsError()
			for _, block := range outcome.Content.GetBlocksJson() {
				content.Blocks = append(content.Blocks, block)
			}
			return out, nil
		}
		return out, Errorf(CodeInternal, "%s returns blocks of content, so its result must be taken as sdk.Content", name)
	}
	if err := json.Unmarshal(data, &out); err != nil {
		return out, Errorf(CodeInternal, "the result of %s is not what its caller expects: %w", name, err)
	}
	return out, nil
}

func errorFromProto(wire *pluginv1.Error) *Error {
	err := &Error{Code: wire.GetCode(), Message: wire.GetMessage()}
	if len(wire.GetDetailsJson()) > 0 {
		err.Details = json.RawMessage(wire.GetDetailsJson())
	}
	return err
}
