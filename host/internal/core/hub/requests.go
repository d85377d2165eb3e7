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
	if req.GetLendGit() != nil {
		return h.answerWithGit(ctx, req)
	}
	return h.answerAlone(ctx, req)
}

// answerAlone serves all of a request but what it asks about git.
func (h *Hub) answerAlone(ctx context.Context, req *pluginv1.HostRequest) *pluginv1.AnswerRequest {
	var result *pluginv1.Result
	switch req := req.GetRequest().(type) {
	case *pluginv1.HostRequest_BeginRun:
		begun := h.beginPluginsRun(ctx, req.BeginRun)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_BeginRun{BeginRun: begun}}
	case *pluginv1.HostRequest_EndRun:
		ended := h.endPluginsRun(ctx, req.EndRun)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_EndRun{EndRun: ended}}
	case *pluginv1.HostRequest_Confine:
		confined := h.confine(ctx, req.Confine.GetSession())
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_Confine{Confine: confined}}
	case *pluginv1.HostRequest_FindChecks:
		found := h.findChecks(ctx, req.FindChecks)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_FindChecks{FindChecks: found}}
	case *pluginv1.HostRequest_RunCheck:
		run := h.runCheck(ctx, req.RunCheck)
		return &pluginv1.AnswerRequest{Answer: &pluginv1.AnswerRequest_RunCheck{RunCheck: run}}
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

	a, s, err := h.agentBehind(ctx, outer, name)
	if err != nil {
		return refuse(sdk.CodeToolNotAllowed, "%w", err)
	}
	entry.Caller = callerOf(outer)
	if chain := outer.GetCallChain(); slices.Contains(chain, name) {
		return refuse(sdk.CodeCallLoop, "%s would call itself: %s, then %[1]s", name, strings.Join(chain, ", then "))
	}
	inSession := func() *pluginv1.Session { return s }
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

// agentBehind returns the agent whose tool asks for the work of that name, and the session
// for that work. The settings are today's, as the operator may have narrowed them since the tool's call began.
func (h *Hub) agentBehind(
	ctx context.Context,
	outer *pluginv1.Session,
	name string,
) (*Agent, *pluginv1.Session, error) {
	agents := h.liveAgents()
	i := slices.IndexFunc(agents, func(a *Agent) bool { return a.owner == outer.GetOwner() })
	if i < 0 || callerOf(outer) == "" {
		return nil, nil, sdk.Errorf(sdk.CodeToolNotAllowed, "only a tool of a running agent can call %s", name)
	}
	a := &Agent{hub: h, identity: agents[i].identity, readOnly: outer.GetReadOnly()}
	s := a.wire(h.Catalog(), session.Session{
		ID: outer.GetId(), Root: outer.GetRoot(), GlobalRecipeDir: outer.GetGlobalRecipeDir(),
	})
	s.TimeoutMs, s.MaxOutput, s.CallChain = outer.GetTimeoutMs(), outer.GetMaxOutput(), append(outer.GetCallChain(), name)
	caller, known := h.Catalog().Find(ctx, func() *pluginv1.Session { return s }, callerOf(outer))
	a.readOnly = a.readOnly || !known || caller.GetEffect() == pluginv1.Effect_EFFECT_READ
	return a, s, nil
}

// callerOf returns the tool whose call a session is for, or "".
func callerOf(s *pluginv1.Session) string {
	if chain := s.GetCallChain(); len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return ""
}
