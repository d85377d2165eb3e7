package sdktest

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// Args are the arguments of a call.
type Args map[string]any

// A Reply is the outcome of a call.
type Reply struct {
	// Text is the result's JSON or plain text, or the error's message.
	Text string
	// Code is the error's code, or "" on success.
	Code string
	// Details is the error's details, as JSON.
	Details string
	// Note says what was cut from a result that is not an object.
	Note string
	// Content is set for a result given as sdk.Content.
	Content  *pluginv1.Content
	Progress []*pluginv1.Progress

	t testing.TB
}

// Decode parses the result into v, and fails the test if it cannot.
func (r Reply) Decode(v any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Text), v); err != nil {
		r.t.Fatalf("decoding %s: %v", r.Text, err)
	}
}

// Call calls a tool, whatever comes of it.
func (h *Host) Call(tool string, args Args) Reply {
	h.t.Helper()
	return h.CallContext(h.t.Context(), tool, args)
}

// CallContext is Call under a context, whose end cancels the call.
func (h *Host) CallContext(ctx context.Context, tool string, args Args) Reply {
	h.t.Helper()
	reply := Reply{t: h.t}
	req := &pluginv1.CallRequest{Session: h.Wire, Tool: tool, ArgumentsJson: mustJSON(h.t, args)}
	result, err := hosting.CallLocal(ctx, h.server, req,
		func(p *pluginv1.Progress) { reply.Progress = append(reply.Progress, p) })
	if err != nil {
		h.t.Errorf("%s: %v", tool, err)
	}
	failure := result.GetError()
	reply.Text = string(result.GetJson()) + result.GetText() + failure.GetMessage()
	reply.Code, reply.Details = failure.GetCode(), string(failure.GetDetailsJson())
	reply.Note, reply.Content = result.GetNote(), result.GetContent()
	return reply
}

// OK calls a tool, and ends the test unless it succeeds.
func (h *Host) OK(tool string, args Args) Reply {
	h.t.Helper()
	reply := h.Call(tool, args)
	if reply.Code != "" {
		h.t.Fatalf("%s %.300s failed with %s: %s", tool, mustJSON(h.t, args), reply.Code, reply.Text)
	}
	return reply
}

// Fail calls a tool, and ends the test unless it fails with the given code.
func (h *Host) Fail(tool string, args Args, code string) Reply {
	h.t.Helper()
	reply := h.Call(tool, args)
	if reply.Code != code {
		h.t.Fatalf("%s %.300s: want error %s, got %q: %.1000s", tool, mustJSON(h.t, args), code, reply.Code, reply.Text)
	}
	return reply
}

// Get calls a tool that must succeed, and returns its result as a T.
func Get[T any](h *Host, tool string, args Args) T {
	h.t.Helper()
	var out T
	h.OK(tool, args).Decode(&out)
	return out
}
