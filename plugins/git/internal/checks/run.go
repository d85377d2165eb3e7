package checks

import (
	"context"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

const (
	// waitSecs is how long one call of recipe_logs waits for a run to end.
	waitSecs = 50
	// cancelTime bounds the call that stops a run which nobody waits for any more.
	cancelTime = 10 * time.Second
)

// A Run is what the recipe plugin reports of a run.
type Run struct {
	ID       string   `json:"id"`
	State    string   `json:"state"`
	Summary  string   `json:"summary"`
	ExitCode *int     `json:"exit_code"`
	Targets  []target `json:"targets"`
	Notes    []string `json:"notes"`
}

type target struct {
	Name     string `json:"name"`
	State    string `json:"state"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// Running reports whether the run goes on in the background.
func (r Run) Running() bool { return r.State == "running" }

// Passed reports whether the run has ended, and well.
func (r Run) Passed() bool { return r.State == "finished" && r.ExitCode != nil && *r.ExitCode == 0 }

// Output returns what the targets that did not pass printed, in about limit bytes.
func (r Run) Output(limit int) string {
	var text strings.Builder
	for _, t := range r.Targets {
		if t.State == "finished" && t.ExitCode == 0 {
			continue
		}
		if len(r.Targets) > 1 {
			text.WriteString("== " + t.Name + " ==\n")
		}
		for _, stream := range []string{t.Stdout, t.Stderr} {
			if stream != "" {
				text.WriteString(strings.TrimSuffix(stream, "\n") + "\n")
			}
		}
	}
	return clip.String(text.String(), limit)
}

// Start runs tool in the checkout at dir. The run may still be going when it returns.
func Start(ctx context.Context, s *sdk.Session, tool Tool, dir string) (Run, error) {
	return sdk.CallTool[Run](ctx, s, string(tool), struct {
		WorkingDir string `json:"working_dir"`
	}{dir})
}

// Complete is Start for a caller that needs the run's end. After an error, the run has been told to stop.
func Complete(ctx context.Context, s *sdk.Session, tool Tool, dir string) (Run, error) {
	run, err := Start(ctx, s, tool, dir)
	for err == nil && run.Running() {
		task := taskArgs{TaskID: run.ID, WaitSecs: waitSecs}
		run, err = sdk.CallTool[Run](ctx, s, "recipe_logs", task)
		if err != nil {
			stop(ctx, s, task.TaskID)
		}
	}
	return run, err
}

type taskArgs struct {
	TaskID   string `json:"task_id"`
	WaitSecs int    `json:"wait_secs,omitempty"`
}

func stop(ctx context.Context, s *sdk.Session, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
	defer cancel()
	if _, err := sdk.CallTool[Run](ctx, s, "recipe_cancel", taskArgs{TaskID: id}); err != nil {
		sdk.Logger(ctx).Warn("a run could not be stopped", "task_id", id, "error", err)
	}
}

// WhyUnavailable explains an error which says that this agent does not have the
// tool. For any other error it returns "".
func WhyUnavailable(err error) string {
	if err == nil {
		return ""
	}
	switch sdk.AsError(err).Code {
	case sdk.CodeToolNotAllowed:
		return "the operator's profile or list of tools leaves it out"
	case sdk.CodeToolUnavailable:
		return "the recipe plugin is absent or turned off, or the root's " + ConfigName + " has no such command"
	}
	return ""
}
