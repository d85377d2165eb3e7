// Package tools declares the sandbox plugin and its tools. The names from
// localmcp and the sandbox_ names share one implementation.
package tools

import (
	"context"

	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Plugin returns the sandbox plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:         "sandbox",
		Instructions: "Start with project_snapshot. Paths are relative to the root, or absolute inside it or your own worktree. sandbox_rollback undoes any change by a file tool.",
		Tools:        all(),
		Commands:     []sdk.Command{undo.Command()},
		Config:       append(files.Config(), limits.Table),
		Programs: []sdk.Program{
			{Name: "git", Hint: "install git, for the status in project_snapshot", Optional: true},
			{
				Name:     "node",
				Hint:     "install Node.js, for list_funcs and execute_func in yolo mode or with --isolate",
				Optional: true,
			},
			{Name: "python3", Hint: "install Python 3, for sandbox_python in yolo mode or with --isolate", Optional: true},
		},
		Inspect: inspect,
	}
}

func all() []sdk.Tool {
	return []sdk.Tool{
		workspaceInfo(), projectSnapshot(), listFiles(), tree(), searchFiles(),
		readFile(), readFiles(), readImage(), sandboxRead(), sandboxHead(), sandboxTail(),
		writeFile(), sandboxWrite(), sandboxAppend(),
		editFile(), applyPatch(), sandboxEdit(),
		deleteFile(), moveFile(),
		sandboxHistory(), sandboxRollback(),
		runCommand(), listFuncs(), executeFunc(), sandboxPython(), sandboxPythonFile(),
	}
}

// mayRunCode decides whether the tools that run the agent's own code are offered.
func mayRunCode(s sdk.Settings) bool { return s.Mode == sdk.Yolo || s.GuardsGit }

func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	if _, err := limits.Get(s); err != nil {
		return sdk.Inspection{Checks: []sdk.Check{{Name: "limits", Status: sdk.StatusFail, Evidence: err.Error()}}}
	}
	return sdk.Inspection{}
}

// readable resolves the one path of a tool that only reads.
func readable(ctx context.Context, s *sdk.Session, name string) (files.Path, error) {
	return files.NewScope(ctx, s).Resolve(name, files.Read)
}

// snapshot is the id of the step that undoes a call, or null if it changed nothing.
type snapshot struct {
	SnapshotID *string `json:"snapshot_id"`
}

func undoneBy(id string) snapshot {
	if id == "" {
		return snapshot{}
	}
	return snapshot{&id}
}
