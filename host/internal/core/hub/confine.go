package hub

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

// ErrNoConfiner says how to get the plugin without which no code runs.
var ErrNoConfiner = errors.New("no plugin that confines programs is installed. " +
	"The user can add one with `make install`, or with `lds plugin install` from a release")

// Confiner returns the plugin that confines programs.
func (h *Hub) Confiner(ctx context.Context) (*catalog.Entry, error) {
	confiner, err := h.Catalog().Provider((*pluginv1.Manifest).GetConfines)
	if errors.Is(err, catalog.ErrNoProvider) && h.AwaitSlow(ctx) {
		confiner, err = h.Catalog().Provider((*pluginv1.Manifest).GetConfines)
	}
	if errors.Is(err, catalog.ErrNoProvider) {
		return nil, ErrNoConfiner
	}
	return confiner, err
}

// addWrapper gives the session what it needs to run code.
func (h *Hub) addWrapper(ctx context.Context, s *pluginv1.Session) {
	s.Confinement = h.confine(ctx, s)
	s.Wrapper, s.Confinement.Wrapper = s.GetConfinement().GetWrapper(), nil
}

// confine says how to confine a program in the session. If nothing can, the
// wrapper runs nothing and says why, as the protocol has it.
func (h *Hub) confine(ctx context.Context, s *pluginv1.Session) *pluginv1.ConfineResponse {
	if s.GetSettings().GetIsolation() == "" {
		return &pluginv1.ConfineResponse{}
	}
	gateways := make(chan []string, 1)
	go func() { gateways <- h.openGateways(ctx, s) }()
	reply, err := h.askConfiner(ctx, s)
	flags := <-gateways // after a failure too, since the caller is about to change s
	if err == nil {
		reply.Wrapper = append(reply.Wrapper, flags...)
		return reply
	}
	fault := strings.Join(strings.Fields(err.Error()), " ")
	lastLine := sdk.CodeIsolationUnavailable + ": nothing was run, as " + fault
	refusing := []string{"/bin/sh", "-c", `printf '\n%s\n' "$0" >&2; exit 125`, lastLine}
	return &pluginv1.ConfineResponse{Wrapper: refusing, Backend: "unavailable", Note: fault, TakesFilter: true}
}

// openGateways returns the wrapper's flags for the services that plugins offer to a shell.
// A plugin that fails or hangs costs only its own.
func (h *Hub) openGateways(ctx context.Context, s *pluginv1.Session) (flags []string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, e := range h.Catalog().Entries {
		if e.Manifest.GetHasGateway() && s.GetSettings().GetAnyCommand() {
			reply, _ := supervisor.Tell(ctx, e.Plugin,
				func(c pluginv1.CoordinationServiceClient) (*pluginv1.OpenGatewayResponse, error) {
					return c.OpenGateway(ctx, &pluginv1.OpenGatewayRequest{Session: s})
				})
			flags = append(flags, reply.GetFlags()...)
		}
	}
	return flags
}

func (h *Hub) askConfiner(ctx context.Context, s *pluginv1.Session) (*pluginv1.ConfineResponse, error) {
	confiner, err := h.Confiner(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := supervisor.Tell(ctx, confiner.Plugin,
		func(c pluginv1.CoordinationServiceClient) (*pluginv1.ConfineResponse, error) {
			return c.Confine(ctx, &pluginv1.ConfineRequest{Session: s})
		})
	if err == nil && len(reply.GetWrapper()) == 0 {
		err = errors.New(reply.GetFault())
	}
	return reply, err
}

// CheckConfinement tries the confinement out. It returns what the agent's code will lack, or why none can run.
func (a *Agent) CheckConfinement(ctx context.Context) (limitations []string, err error) {
	confiner, err := a.hub.Confiner(ctx)
	if err != nil {
		return nil, err
	}
	report, err := confiner.Inspect(ctx, a.Session())
	for _, check := range report.GetChecks() {
		switch sdk.Status(check.GetStatus()) {
		case sdk.StatusFail:
			return nil, errors.New(check.GetEvidence())
		case sdk.StatusWarn:
			limitations = append(limitations, check.GetName()+": "+check.GetEvidence())
		}
	}
	return limitations, err
}
