// Package tools holds the tools of the herdr plugin. Their results are text,
// in the lines of local-dev-bridge-mcp.
package tools

import (
	"context"
	"fmt"

	"github.com/lds/lds/plugins/herdr/internal/herdr"
	"github.com/lds/lds/sdk"
)

type settings struct {
	// AllowShell defaults to true, unless the agent has a confined shell: a pane's shell is outside the sandbox.
	AllowShell *bool `json:"allow_shell"`
}

var config = sdk.NewTable[settings]("herdr")

func allowShell(s sdk.Settings) bool {
	if set := config.Get(s).AllowShell; set != nil {
		return *set
	}
	return !s.Isolated || !s.AnyCommand
}

// Plugin returns the herdr plugin.
func Plugin() sdk.Plugin {
	waiting := tool("herdr_wait", sdk.Read, "Wait until a pane's agent has a status.", wait)
	waiting.OwnTimeout = true
	return sdk.Plugin{
		Name: "herdr",
		Instructions: "herdr_* tools drive Herdr's panes; target is a pane id or an agent's name. " +
			"If typing is refused, ask the operator: there is no override.",
		Config:  []sdk.ConfigTable{config},
		Inspect: inspect,
		Tools: []sdk.Tool{
			tool("herdr_agent_list", sdk.Read, "List Herdr's agent panes.", agentList),
			tool("herdr_agent_read", sdk.Read, "Read a pane's text.", agentRead),
			tool("herdr_agent_send", sdk.Exec, "Type one line into a pane, without Enter.", agentSend),
			tool("herdr_pane_submit", sdk.Exec, "Press Enter on what herdr_agent_send typed.", paneSubmit),
			tool("herdr_pane_run", sdk.Exec, "Type one line into a pane, and press Enter.", paneRun),
			waiting,
		},
	}
}

// A call is Herdr, and the session that uses it.
type call struct {
	*herdr.Client
	session *sdk.Session
}

func tool[In any](
	name string,
	effect sdk.Effect,
	description string,
	fn func(context.Context, call, In) (string, error),
) sdk.Tool {
	handler := sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (string, error) {
		client, err := herdr.New(s)
		if err != nil {
			return "", err
		}
		return fn(ctx, call{client, s}, in)
	})
	return sdk.Tool{
		Name: name, Description: description, Effect: effect, Handler: handler, Rootless: true,
		// What a pane does with its keys outlasts the call, and may be in any project. It is no undo step.
		RecordsOwnRuns: effect == sdk.Exec,
	}
}

type targetArg struct {
	Target string `json:"target" pattern:"^[A-Za-z0-9][A-Za-z0-9_:.-]{0,127}$" code:"invalid_target" desc:"A pane id or an agent's name"`
}

// inspect stands in for Plugin.Programs, which looks only on PATH.
func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	check := sdk.Check{Name: "herdr", Status: sdk.StatusOK}
	if client, err := herdr.New(s); err != nil {
		check.Status, check.Evidence = sdk.StatusWarn, err.Error()
	} else {
		check.Evidence = fmt.Sprintf("%s, with allow_shell = %t", client.Path, allowShell(s.Settings))
	}
	return sdk.Inspection{Checks: []sdk.Check{check}}
}
