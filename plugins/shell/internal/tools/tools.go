// Package tools holds the tools of the shell plugin.
package tools

import (
	"context"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

const instructions = "shell_run keeps no folder or variables between calls, " +
	"but your runs share $TMPDIR and loopback. Start a server with wait_for, not with &."

// A service holds what the tools share for the life of the process.
type service struct{ runner runs.Runner }

// Plugin returns the shell plugin.
func Plugin() sdk.Plugin {
	sv := &service{runner: runs.Runner{Plugin: "shell", LogsTool: "shell_logs", StopTool: "shell_stop"}}
	tools := []sdk.Tool{sv.runTool(), sv.logsTool(), sv.inputTool(), sv.stopTool()}
	for i := range tools {
		tools[i].Offered, tools[i].OwnTimeout, tools[i].OwnOutputLimit = offered, true, true
	}
	return sdk.Plugin{
		Name:  "shell",
		Tools: tools,
		InstructionsFor: func(s sdk.Settings) string {
			if !offered(s) || s.Profile == sdk.ProfileLean {
				return ""
			}
			return instructions
		},
		Inspect:    inspect,
		OwnerEnded: sv.runner.EndOwner,
		Programs:   []sdk.Program{{Name: "bash", Hint: "shell_run needs it", Optional: true}},
	}
}

// offered reports whether any command may run: the operator trusts the agent
// with the user's rights, or the OS keeps commands away from .git and the protected files.
func offered(s sdk.Settings) bool { return s.Mode == sdk.Yolo || s.GuardsGit }

func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	check := sdk.Check{Name: "shell", Status: sdk.StatusOK}
	switch {
	case s.Isolation == "unavailable":
		check.Status, check.Evidence = sdk.StatusWarn, "there is no shell, as no backend can confine it"
	case offered(s.Settings) && s.Isolated:
		check.Evidence = "offered, confined by " + s.Isolation
	case offered(s.Settings):
		check.Evidence = "offered with your own rights, in yolo mode"
	case s.Isolated:
		check.Status = sdk.StatusWarn
		check.Evidence = "not offered, as " + s.Isolation + " cannot keep .git read-only; bubblewrap can"
	default:
		check.Evidence = "not offered; --isolate offers a confined shell"
	}
	return sdk.Inspection{Checks: []sdk.Check{check}}
}
