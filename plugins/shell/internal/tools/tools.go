// Package tools holds the tools of the shell plugin.
//
// A command or a variable may have 127 KiB, and the text of shell_input 1 MiB. A terminal has 120 columns and 40
// rows. Its output is kept as it was printed, and is not searched for refused paths.
package tools

import (
	"context"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

const instructions = "shell_run keeps no folder or variables between calls, " +
	"but your runs share $TMPDIR, loopback and processes. Start a server with wait_for."

// A service holds what the tools share for the life of the process.
type service struct{ runner runs.Runner }

// Plugin returns the shell plugin.
func Plugin() sdk.Plugin {
	sv := &service{runner: runs.Runner{LogsTool: "shell_logs", StopTool: "shell_stop"}}
	tools := []sdk.Tool{sv.runTool(), sv.logsTool(), sv.inputTool(), sv.stopTool()}
	for i := range tools {
		tools[i].Offered, tools[i].OwnTimeout, tools[i].OwnOutputLimit = offered, true, true
	}
	return sdk.Plugin{
		Name:         "shell",
		Tools:        tools,
		Instructions: instructions,
		Inspect:      inspect,
		OwnerEnded:   sv.runner.EndOwner,
		Programs:     []sdk.Program{{Name: "bash", Hint: "shell_run needs it", Optional: true}},
	}
}

// offered reports whether the operator gave --isolate or --yolo.
func offered(s sdk.Settings) bool { return s.AnyCommand }

func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	check := sdk.Check{Name: "shell", Status: sdk.StatusOK}
	switch {
	case !s.AnyCommand:
		check.Evidence = "not offered; --isolate offers a confined shell"
	case s.Isolated:
		check.Evidence = "offered, and confined"
	default:
		check.Evidence = "offered with your own rights, in yolo mode"
	}
	return sdk.Inspection{Checks: []sdk.Check{check}}
}
