// Package tools declares the sandbox plugin and its tools. The names from
// localmcp and the sandbox_ names share one implementation.
//
//   - A search that finds nothing says what it passed over. A long answer or a long read says how to go on.
//   - A long sandbox_rollback goes on after its call, and a later result tells of its end.
//   - replace_in_files covers at most 20,000 files and 256 MiB. If one matching file is protected or cannot be
//     searched, nothing changes.
//   - A program that times out gives a result with timed_out. A cancelled call is an error with the result so far.
//   - A JavaScript function is loaded afresh on each call.
package tools

import (
	"context"
	"slices"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/files/place"
	"github.com/lds/lds/plugins/sandbox/internal/files/seen"
	"github.com/lds/lds/plugins/sandbox/internal/limits"
	"github.com/lds/lds/plugins/sandbox/internal/undo/command"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
)

// Plugin returns the sandbox plugin.
func Plugin() sdk.Plugin {
	const whenNeeded = " in yolo mode or with --isolate"
	return sdk.Plugin{
		Name:            "sandbox",
		InstructionsFor: instructions,
		Tools:           all(),
		Commands:        []sdk.Command{command.Command()},
		Config:          append(files.Config(), limits.Table),
		Programs: []sdk.Program{
			{Name: "git", Hint: "install git, for the status in project_snapshot", Optional: true},
			{Name: "node", Hint: "install Node.js, for list_funcs and execute_func" + whenNeeded, Optional: true},
			{Name: "python3", Hint: "install Python 3, for sandbox_python" + whenNeeded, Optional: true},
		},
		Inspect:    inspect,
		Recorder:   record.Recorder{},
		OwnerEnded: func(_ context.Context, owner string) { seen.Forget(owner) },
	}
}

func all() []sdk.Tool {
	return slices.Concat(
		[]sdk.Tool{workspaceInfo(), projectSnapshot(), listFiles(), tree(), findFiles(), searchFiles()},
		[]sdk.Tool{readFile(), readFiles(), readImage(), sandboxRead(), sandboxHead(), sandboxTail()},
		[]sdk.Tool{writeFile(), sandboxWrite(), sandboxAppend(), editFile(), sandboxEdit()},
		[]sdk.Tool{applyPatch(), replaceInFiles()},
		[]sdk.Tool{deleteFile(), moveFile(), sandboxHistory(), sandboxRollback()},
		[]sdk.Tool{runCommand(), listFuncs(), executeFunc(), sandboxPython(), sandboxPythonFile()},
	)
}

func instructions(sdk.Settings) string {
	const paths = "Paths start from the root, or from working_dir: in your worktree, pass that on every call. "
	const undo = "sandbox_rollback undoes an edit, or all that a command changed, by the snapshot_id in its result."
	return paths + "Use search_files for grep, find_files for find, and replace_in_files for sed. " +
		"Dependencies' sources can be read: list_files on / names their folders. " + undo
}

// mayRunCode reports whether the agent may run code of its own. The shell is offered then.
func mayRunCode(s sdk.Settings) bool { return s.AnyCommand }

func inspect(_ context.Context, s *sdk.Session) sdk.Inspection {
	if _, err := limits.Get(s); err != nil {
		return sdk.Inspection{Checks: []sdk.Check{{Name: "limits", Status: sdk.StatusFail, Evidence: err.Error()}}}
	}
	return sdk.Inspection{}
}

// inDir is the argument that every file tool has.
type inDir struct {
	WorkingDir string `json:"working_dir,omitempty" desc:"The worktree or folder that paths start from"`
}

func (in inDir) workingDir() string { return in.WorkingDir }

// inEncoding is the argument of the tools that read or write text.
type inEncoding struct {
	Encoding string `json:"encoding,omitempty" desc:"The file's encoding, if it is not UTF-8"`
}

type pathArgs struct {
	Path string `json:"path" desc:"The path of the file"`
}

// A call is what each file tool works with.
type call struct {
	ctx     context.Context
	session *sdk.Session
	*place.Place
}

// handle is [sdk.Handle] for a tool whose arguments embed inDir.
func handle[In interface{ workingDir() string }, Out any](run func(call, In) (Out, error)) sdk.Handler {
	return sdk.Handle(func(ctx context.Context, s *sdk.Session, in In) (out Out, _ error) {
		at, err := place.New(ctx, s, in.workingDir())
		if err != nil {
			return out, err
		}
		out, err = run(call{ctx, s, at}, in)
		return out, files.Ask(ctx, s, err)
	})
}

// readable resolves the path of a tool that only reads.
func (c call) readable(name string) (files.Path, error) { return c.Resolve(name, files.Read) }

// change begins a change, which the history will put down to tool.
func (c call) change(tool string) *change.Change { return change.New(c.ctx, c.session, tool, c.Place) }

// budget is the session's output limit, less room for the notes on a cut.
func (c call) budget() int { return max(c.session.MaxOutput-150, 1) }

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

// line returns the last line of a change's text form.
func (s snapshot) line() string {
	if s.SnapshotID == nil {
		return "nothing changed"
	}
	return "snapshot_id: " + *s.SnapshotID
}
