package hub

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// answer serves a request that a plugin makes of the host.
func (h *Hub) answer(ctx context.Context, req *pluginv1.HostRequest) *pluginv1.AnswerRequest {
	var result *pluginv1.Result
	switch req := req.GetRequest().(type) {
	case *pluginv1.HostRequest_BeginRun:
		begun := h.beginRun(ctx, req.BeginRun)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_BeginRun{BeginRun: begun}}
	case *pluginv1.HostRequest_EndRun:
		ended := h.endRun(ctx, req.EndRun)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_EndRun{EndRun: ended}}
	case *pluginv1.HostRequest_Confine:
		confined := h.confine(ctx, req.Confine.GetSession())
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_Confine{Confine: confined}}
	case *pluginv1.HostRequest_Call:
		result = h.callForPlugin(ctx, req.Call)
	default:
		result = errorResult(sdk.Errorf(sdk.CodeToolUnavailable, "this host does not know that request; upgrade lds"))
	}
	return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_Result{Result: result}}
}

// callForPlugin runs a tool that another tool has called, as the same agent and in the same session.
func (h *Hub) callForPlugin(ctx context.Context, req *pluginv1.CallRequest) *pluginv1.Result {
	outer, name := req.GetSession(), req.GetTool()
	entry := h.newLogEntry(outer.GetOwner(), name, req.GetArgumentsJson())
	defer entry.finish()
	refuse := func(code, format string, args ...any) *pluginv1.Result {
		entry.Status = code
		return errorResult(sdk.Errorf(code, format, args...))
	}

	chain, agents := outer.GetCallChain(), h.liveAgents()
	i := slices.IndexFunc(agents, func(a *Agent) bool { return a.owner == outer.GetOwner() })
	if i < 0 || len(chain) == 0 {
		return refuse(sdk.CodeToolNotAllowed, "only a tool of a running agent can call %s", name)
	}
	entry.Caller = chain[len(chain)-1]
	if slices.Contains(chain, name) {
		return refuse(sdk.CodeCallLoop, "%s would call itself: %s, then %[1]s", name, strings.Join(chain, ", then "))
	}

	// The settings are today's, as the operator may have narrowed them since the outer call began.
	a := &Agent{hub: h, identity: agents[i].identity, readOnly: outer.GetReadOnly()}
	s := a.wire(h.Catalog(), session.Session{
		ID: outer.GetId(), Root: outer.GetRoot(), GlobalRecipeDir: outer.GetGlobalRecipeDir(),
	})
	s.TimeoutMs, s.MaxOutput, s.CallChain = outer.GetTimeoutMs(), outer.GetMaxOutput(), append(chain, name)
	inSession := func() *pluginv1.Session { return s }
	caller, known := h.Catalog().Find(ctx, inSession, entry.Caller)
	a.readOnly = a.readOnly || !known || caller.GetEffect() == pluginv1.Effect_EFFECT_READ

	c, tool, err := a.find(ctx, name, inSession)
	switch {
	case errors.Is(err, errNotAllowed):
		return refuse(sdk.CodeToolNotAllowed,
			"%s may not call %s: the operator's policy leaves it out, or the caller only reads", entry.Caller, name)
	case errors.Is(err, errPluginSkipped):
		return refuse(supervisor.CodeUnavailable, "%w", err)
	case err != nil:
		return refuse(sdk.CodeToolUnavailable, "%w", err)
	}
	inner := &pluginv1.CallRequest{Session: s, Tool: name, ArgumentsJson: req.GetArgumentsJson()}
	return a.run(ctx, c, tool, inner, entry, func(*pluginv1.Progress) {})
}
