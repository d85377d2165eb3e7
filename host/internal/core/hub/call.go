package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/host/internal/core/audit"
	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/schema"
)

// CodeRootGone is the error code for a session whose root has been removed.
const CodeRootGone = "root_gone"

// The two failures of a call that are not results.
var (
	ErrNoSession   = errors.New("no session")
	ErrUnknownTool = errors.New("unknown tool")
)

// Call runs a tool, and logs it. The error is ErrNoSession or wraps
// ErrUnknownTool; any other failure is a Reply.
func (a *Agent) Call(
	ctx context.Context,
	name string,
	arguments []byte,
	progress func(*pluginv1.Progress),
) (Reply, error) {
	record := audit.Record{Time: time.Now(), Owner: a.owner, Tool: clip.Line(name, 100), Status: "unknown_tool"}
	defer func() { a.hub.record(record, arguments) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()

	c, tool, err := a.find(ctx, name)
	if err != nil {
		return Reply{}, err
	}
	record.Effect = EffectName(tool.GetEffect())
	var auto session.Session
	if name != session.StartTool {
		auto = a.ledger.AutoStart(c.Config.LaunchRoot)
	}
	s := a.ledger.Use()
	record.Session, record.Root = s.ID, s.Root
	if s.ID == "" && !tool.GetRootless() {
		record.Status = "no_session"
		return Reply{}, ErrNoSession
	}

	result, err := a.dispatch(
		ctx,
		tool,
		&pluginv1.CallRequest{Session: a.wire(c, s), Tool: name, ArgumentsJson: arguments},
		progress,
	)
	reply := newReply(tool, result, err)
	if auto.ID != "" {
		reply.noteAutoStart(auto)
	}
	record.Status = reply.status()
	return reply, nil
}

func (a *Agent) find(ctx context.Context, name string) (*catalog.Catalog, catalog.Tool, error) {
	c := a.hub.Catalog()
	tool, ok := c.Find(ctx, a.Session, name)
	if !ok && a.hub.AwaitSlow(ctx) {
		c = a.hub.Catalog()
		tool, ok = c.Find(ctx, a.Session, name)
	}
	if ok && a.policy(c).AllowsTool(tool.Tool) {
		return c, tool, nil
	}
	hint := "the operator's policy leaves it out"
	if !ok {
		hint = a.whyUnknown(ctx, name)
	}
	return nil, catalog.Tool{}, fmt.Errorf("%w %q; %s", ErrUnknownTool, clip.Line(name, 100), hint)
}

// whyUnknown helps a caller whose tool nobody serves. It may be one that the
// project has yet to set up, which a plugin's instructions would then name.
func (a *Agent) whyUnknown(ctx context.Context, name string) string {
	tools, problems := a.Offer(ctx)
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.GetName()
	}
	hints := []string{fmt.Sprintf("the nearest is %q", schema.Nearest(name, names))}
	for _, e := range a.hub.Catalog().Entries {
		if text := e.Manifest.GetInstructions(); strings.Contains(name, "_") && strings.Contains(text, name) {
			hints = []string{"it is not offered here", strings.TrimSuffix(text, ".")}
		}
	}
	return clip.Line(strings.Join(append(hints, problems...), ". "), 2000)
}

func (a *Agent) dispatch(
	ctx context.Context,
	tool catalog.Tool,
	req *pluginv1.CallRequest,
	progress func(*pluginv1.Progress),
) (*pluginv1.Result, error) {
	s := req.GetSession()
	if tool.Entry == nil {
		before := a.peek().ID
		result, err := protocol.CallLocal(session.WithDesk(ctx, a.desk()), a.hub.own, req, progress)
		if a.peek().ID != before {
			a.announceChanges(ctx)
		}
		return result, err
	}
	if !tool.GetRootless() && !session.RootExists(s.GetRoot()) {
		return nil, sdk.Errorf(
			CodeRootGone,
			"session root path no longer exists, please call session_start again: %s",
			s.GetRoot(),
		)
	}
	if tool.GetEffect() != pluginv1.Effect_EFFECT_READ {
		// With a state folder that cannot be written, no claim can be made
		// either, and the tools that need none may still work.
		if err := a.lease.hold(ctx, s.GetSettings().GetStateDir(), a.owner); err != nil {
			a.hub.warnOnce("claims cannot be kept: " + err.Error())
		}
	}
	return tool.Entry.Call(ctx, req, tool.GetEffect(), progress)
}

// EffectName returns "read", "write" or "exec".
func EffectName(e pluginv1.Effect) string {
	return strings.ToLower(strings.TrimPrefix(e.String(), "EFFECT_"))
}
