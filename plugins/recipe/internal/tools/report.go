package tools

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/runs"
)

// A report is a run as the agent sees it. A recipe's output is in the report
// itself, and that of run_tests and run_lint in its Targets.
type report struct {
	ID        string `json:"id"`
	Recipe    string `json:"recipe,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Summary   string `json:"summary,omitempty"`
	StartedAt int64  `json:"started_at"`
	outcome
	Targets []targetReport `json:"targets,omitempty"`
	// NextOffset and TotalBytes come with a page of output.
	NextOffset *int64   `json:"next_offset,omitempty"`
	TotalBytes *int64   `json:"total_bytes,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

type targetReport struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	outcome
}

type outcome struct {
	State      runs.State `json:"state"`
	WorkingDir string     `json:"working_dir"`
	// ExitCode is absent until there is one.
	ExitCode   *int    `json:"exit_code,omitempty"`
	TimedOut   bool    `json:"timed_out"`
	DurationMS int64   `json:"duration_ms"`
	Truncated  bool    `json:"truncated"`
	Stdout     *string `json:"stdout,omitempty"`
	Stderr     *string `json:"stderr,omitempty"`
}

// describe reports all of r but its output.
func describe(r *runs.Record) *report {
	out := &report{ID: r.ID, StartedAt: r.Started.Unix(), Notes: r.Notes, outcome: outcome{
		State: r.State, WorkingDir: r.Dir, TimedOut: r.State == runs.TimedOut, DurationMS: r.Duration.Milliseconds(),
	}}
	exitCode := 0
	for _, step := range r.Steps {
		exitCode = cmp.Or(exitCode, step.ExitCode)
		target := targetReport{Name: step.Name, Command: step.Command, outcome: outcome{
			State:      step.State,
			WorkingDir: step.Dir,
			TimedOut:   step.State == runs.TimedOut,
			DurationMS: step.Duration.Milliseconds(),
		}}
		if step.State != runs.Pending && step.State != runs.Running && step.State != runs.Skipped {
			target.ExitCode = &step.ExitCode
		}
		out.Targets = append(out.Targets, target)
	}
	if r.State != runs.Running {
		out.ExitCode = &exitCode
	}
	if r.Kind == runs.Recipe {
		out.Recipe, out.Targets = r.Steps[0].Name, nil
	} else {
		out.Tool, out.Summary = string(r.Kind), summarize(r.Steps)
	}
	return out
}

// summarize returns a line such as "1 of 2 targets passed; failed: web".
func summarize(steps []runs.Step) string {
	var order []string
	names := map[string][]string{}
	for _, step := range steps {
		verdict := strings.ReplaceAll(string(step.State), "_", " ")
		if step.State == runs.Finished && step.ExitCode == 0 {
			verdict = "passed"
		} else if step.State == runs.Finished {
			verdict = "failed"
		}
		if names[verdict] == nil && verdict != "passed" {
			order = append(order, verdict)
		}
		names[verdict] = append(names[verdict], step.Name)
	}
	parts := []string{fmt.Sprintf("%d of %d targets passed", len(names["passed"]), len(steps))}
	for _, verdict := range order {
		parts = append(parts, verdict+": "+strings.Join(names[verdict], ", "))
	}
	return strings.Join(parts, "; ")
}

// withOutput adds at most limit bytes of output, shared evenly among the
// steps. With tail, stdout is only that many lines.
func (out *report) withOutput(r *runs.Record, limit int64, tail *int) *report {
	whole := r.Outputs()
	if r.Kind == runs.Recipe {
		out.fill(whole, limit, tail)
	}
	for i := range out.Targets {
		target := &out.Targets[i]
		target.fill(r.StepOutputs(whole, i), min(int64(r.Steps[i].MaxOutput), limit/int64(len(r.Steps))), tail)
		out.Truncated = out.Truncated || target.Truncated
	}
	if out.Truncated {
		out.Notes = append(out.Notes, "The output is cut. Page through it with recipe_logs: task_id, stream and offset.")
	}
	return out
}

// fill gives each stream half of limit, and what the other leaves.
func (o *outcome) fill(streams [2]runs.Output, limit int64, tail *int) {
	forStdout := limit - min(streams[runs.Stderr].Size(), limit/2)
	var stdout string
	if tail != nil {
		stdout, o.Truncated = streams[runs.Stdout].Tail(*tail, forStdout)
	} else {
		stdout, o.Truncated = streams[runs.Stdout].Clip(forStdout)
	}
	stderr, cut := streams[runs.Stderr].Clip(limit - min(int64(len(stdout)), forStdout))
	o.Stdout, o.Stderr, o.Truncated = &stdout, &stderr, o.Truncated || cut
}

// withPage adds a page of one stream, which runs through all the steps.
func (out *report) withPage(r *runs.Record, stream runs.Stream, offset, limit int64) *report {
	output := r.Outputs()[stream]
	text, next := output.Page(offset, limit)
	if stream == runs.Stdout {
		out.Stdout = &text
	} else {
		out.Stderr = &text
	}
	out.TotalBytes, out.Truncated = &output.To, next < output.To
	if out.Truncated || r.State == runs.Running {
		out.NextOffset = &next
	}
	return out
}
