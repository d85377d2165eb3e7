package hub

import (
	"context"
	"errors"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// checker returns the plugin that knows a project's checks.
func (h *Hub) checker(ctx context.Context) (*catalog.Entry, error) {
	checker, err := h.Catalog().InstalledProvider(ctx, (*pluginv1.Manifest).GetChecks)
	if err != nil {
		return nil, sdk.Errorf(sdk.CodeChecksUnavailable, "the project's checks cannot be found: %w", err)
	}
	return checker, nil
}

func (h *Hub) findChecks(ctx context.Context, req *pluginv1.FindChecksRequest) *pluginv1.FindChecksResponse {
	checker, err := h.checker(ctx)
	if errors.Is(err, catalog.ErrNoProvider) {
		return &pluginv1.FindChecksResponse{Note: "no plugin that knows a project's checks is installed."}
	}
	var reply *pluginv1.FindChecksResponse
	if err == nil {
		reply, err = supervisor.Tell(ctx, checker.Plugin,
			func(c pluginv1.CoordinationServiceClient) (*pluginv1.FindChecksResponse, error) {
				return c.FindChecks(ctx, req)
			})
	}
	if err != nil {
		return &pluginv1.FindChecksResponse{Error: errorResult(err).GetError()}
	}
	return reply
}

// runCheck starts a check, or waits for one, as the agent whose tool asks.
func (h *Hub) runCheck(ctx context.Context, req *pluginv1.RunCheckRequest) *pluginv1.RunCheckResponse {
	reply, err := h.askToRunCheck(ctx, req)
	if err != nil {
		return &pluginv1.RunCheckResponse{Error: errorResult(err).GetError()}
	}
	return reply
}

func (h *Hub) askToRunCheck(
	ctx context.Context,
	req *pluginv1.RunCheckRequest,
) (_ *pluginv1.RunCheckResponse, err error) {
	a, s, err := h.agentBehind(ctx, req.GetSession(), req.GetName())
	if err != nil {
		return nil, err
	}
	if a.readOnly {
		return nil, sdk.Errorf(sdk.CodeToolNotAllowed, "a caller that only reads cannot run a check")
	}
	checker, err := h.checker(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()
	if req.GetRunId() == "" {
		arguments, _ := sdk.Marshal(map[string]string{"working_dir": req.GetDir()})
		entry := h.newLogEntry(a.owner, req.GetName(), arguments)
		entry.Caller = callerOf(req.GetSession())
		entry.start(s, pluginv1.Effect_EFFECT_EXEC)
		defer func() {
			if entry.Status = "ok"; err != nil {
				entry.Status = sdk.AsError(err).Code
			}
			entry.finish()
		}()
		h.addWrapper(ctx, s)
	}
	req.Session = s
	return supervisor.TellOnce(ctx, checker.Plugin,
		func(c pluginv1.CoordinationServiceClient) (*pluginv1.RunCheckResponse, error) {
			return c.RunCheck(ctx, req)
		})
}
