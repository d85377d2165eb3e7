package hub

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/host/internal/sessiontools"
	"github.com/lds/lds/internal/agents"
	"github.com/lds/lds/internal/programs"
	"github.com/lds/lds/internal/secrets"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/hosting"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/requests"
)

// The error codes that the hub gives.
const (
	// CodeRootGone is for a session whose root has been removed.
	CodeRootGone = "root_gone"
	// CodeNoSession takes the place of ErrNoSession where results are text.
	CodeNoSession = "no_session"
)

// The two failures of a call that are not results.
var (
	ErrNoSession   = errors.New("no session")
	ErrUnknownTool = errors.New("unknown tool")
)

// Call runs a tool for the agent's client, and logs it. The error is
// ErrNoSession or wraps ErrUnknownTool; any other failure is a Reply.
func (a *Agent) Call(
	ctx context.Context, name string, arguments []byte, progress func(*pluginv1.Progress),
) (Reply, error) {
	entry := a.hub.newLogEntry(a.owner, name, arguments)
	defer entry.finish()
	c, tool, err := a.find(ctx, name, a.Session)
	if err != nil {
		entry.Project = a.Session().GetProject()
		return Reply{}, err
	}
	var auto session.Session
	if name != sessiontools.StartTool {
		auto = a.sessions.AutoStart(a.launchRoot())
	}
	s := a.wire(c, a.sessions.Use())
	s.CallChain, s.WantsText = []string{name}, c.Config.WantsText()
	a.noteCall(ctx, s)

	result := a.run(ctx, c, tool, &pluginv1.CallRequest{Session: s, Tool: name, ArgumentsJson: arguments}, entry, progress)
	if result.GetError().GetCode() == CodeNoSession && s.GetId() == "" && !s.GetWantsText() {
		return Reply{}, ErrNoSession
	}
	a.toolNames(c).dropAdviceIn(result)
	reply := newReply(tool, result, s.GetWantsText())
	if s.GetWantsText() {
		reply.cut(replyLimit)
	} else if auto.ID != "" {
		reply.noteAutoStart(auto)
	}
	if a.client.parsesText.Load() {
		reply.preventParsing()
	}
	reply.Pending = pendingIn(result, s)
	reply.Repeatable = reply.code == requests.CodeNeeded || name == sessiontools.RequestTool
	entry.Status = reply.status()
	for _, filed := range reply.Pending {
		entry.Requests = append(entry.Requests, filed.ID)
	}
	return reply, nil
}

// run runs a tool that the policy allows, for the client or for a plugin.
func (a *Agent) run(
	ctx context.Context, c *catalog.Catalog, tool catalog.Tool, req *pluginv1.CallRequest,
	entry *logEntry, progress func(*pluginv1.Progress),
) *pluginv1.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(a.life, func() { cancel(nil) })()
	defer a.presence.track(cancel)()

	if tool.Entry != nil && tool.GetEffect() != pluginv1.Effect_EFFECT_READ {
		ctx = tool.Entry.PingEarly(ctx)
	}
	root, arguments := req.GetSession().GetRoot(), req.GetArgumentsJson()
	masks := secrets.Of(root, arguments)
	secrets.SearchAhead(root)
	entry.arguments = masks.JSON(arguments)
	entry.start(req.GetSession(), tool.GetEffect())
	var result *pluginv1.Result
	err := cmp.Or(agents.Refusal(c.Config.Dirs.State, a.owner), masks.Admit(tool.GetEffect(), arguments))
	if err == nil {
		result, err = a.dispatch(ctx, c, tool, req, masks.Progress(progress))
	}
	if err != nil {
		result = errorResult(err)
	}
	if cause := context.Cause(ctx); cause != nil && sdk.AsError(cause).Code == agents.CodeStopped {
		result.Note = strings.TrimSpace(result.GetNote() + "\n" + agents.CodeStopped + ": " + cause.Error())
	}
	if tool.GetEffect() != pluginv1.Effect_EFFECT_READ {
		masks = secrets.Of(root, arguments) // the call may have written a new secret
	}
	masks.Result(result)
	entry.noteResult(result)
	if failure := result.GetError(); failure != nil {
		noteOldPrograms(ctx, tool, failure)
	}
	return result
}

func (a *Agent) dispatch(
	ctx context.Context,
	c *catalog.Catalog,
	tool catalog.Tool,
	req *pluginv1.CallRequest,
	progress func(*pluginv1.Progress),
) (*pluginv1.Result, error) {
	s := req.GetSession()
	switch {
	case c.Config.Suspended != nil:
		return nil, c.Config.Suspended
	case c.Fault != nil:
		return nil, sdk.Errorf(sdk.CodeInvalidConfig, "no tool runs until the user fixes the config: %w", c.Fault)
	case s.GetId() == "" && !tool.GetRootless():
		return nil, sdk.Errorf(CodeNoSession, "no project is open; call session_start with the project's root")
	case tool.Entry == nil:
		before := a.peek().ID
		result, err := hosting.CallLocal(sessiontools.WithManager(ctx, a.manager()), a.hub.own, req, progress)
		if now := a.peek(); now.ID != before {
			a.settleOn(ctx, now.Root)
			a.announceChanges(ctx)
		}
		return result, err
	case !tool.GetRootless() && !session.RootExists(s.GetRoot()):
		return nil, sdk.Errorf(CodeRootGone,
			"session root path no longer exists, please call session_start again: %s", s.GetRoot())
	case tool.GetEffect() != pluginv1.Effect_EFFECT_READ:
		a.holdLease(ctx)
	}
	if tool.GetEffect() == pluginv1.Effect_EFFECT_EXEC {
		a.hub.addWrapper(ctx, s)
		s.EnvFiles = secrets.Found(s.GetRoot())
	}
	call := func() (*pluginv1.Result, error) { return tool.Entry.Call(ctx, req, tool.GetEffect(), progress) }
	if tool.GetEffect() == pluginv1.Effect_EFFECT_EXEC && !tool.GetRecordsOwnRuns() && s.GetRoot() != "" {
		return a.hub.callRecorded(ctx, req, call), nil
	}
	return call()
}

func errorResult(err error) *pluginv1.Result {
	failure := sdk.AsError(err)
	wire := &pluginv1.Error{Code: failure.Code, Message: strings.ToValidUTF8(failure.Message, "\uFFFD")}
	return &pluginv1.Result{Outcome: &pluginv1.Result_Error{Error: wire}}
}

// noteOldPrograms adds to a failure the programs that are too old for the tool's plugin.
func noteOldPrograms(ctx context.Context, tool catalog.Tool, failure *pluginv1.Error) {
	if tool.Entry == nil {
		return
	}
	for _, program := range tool.Entry.Manifest.GetPrograms() {
		note := programs.TooOld(ctx, program.GetName(), program.GetMinVersion())
		if note != "" && !strings.Contains(failure.GetMessage(), note) {
			failure.Message += " (" + note + ")"
		}
	}
}

// EffectName returns "read", "write" or "exec".
func EffectName(e pluginv1.Effect) string {
	return strings.ToLower(strings.TrimPrefix(e.String(), "EFFECT_"))
}
