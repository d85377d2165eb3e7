package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

// A report is a run as the agent sees it. A recipe's output is in the report
// itself, and that of the other runs in its Targets.
type report struct {
	ID        string `json:"id"`
	Recipe    string `json:"recipe,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Summary   string `json:"summary,omitempty"`
	StartedAt int64  `json:"started_at"`
	outcome
	Targets []targetReport `json:"targets,omitempty"`
	runs.Paging
	// Matched comes with wait_for.
	Matched *bool `json:"matched,omitempty"`
	sdk.Changes
	Notes []string `json:"notes,omitempty"`
}

type targetReport struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	// NoTestsRan makes the target no pass, whatever its exit code.
	NoTestsRan bool `json:"no_tests_ran,omitempty"`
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

// describe reports all of r but its output and its notes.
func describe(r *runs.Record) *report {
	out := &report{ID: r.ID, StartedAt: r.Started.Unix(), Matched: r.Matched, Changes: r.Changes}
	out.outcome = outcome{
		State: r.State, WorkingDir: r.Dir, TimedOut: r.State == runs.TimedOut, DurationMS: r.Duration.Milliseconds(),
	}
	for _, step := range r.Steps {
		target := targetReport{Name: step.Name, Command: step.Command, NoTestsRan: step.NoTests, outcome: outcome{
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
	out.ExitCode = r.ExitCode()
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
		verdict := "failed"
		switch {
		case step.State != runs.Finished:
			verdict = runs.Status(step.State, step.ExitCode)
		case step.NoTests:
			verdict = "no test ran"
		case step.ExitCode == 0:
			verdict = "passed"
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

// annotated is describe with the notes, and a View that leaves room for both in the session's limit.
func (sv *service) annotated(s *sdk.Session, r *runs.Record) (*report, runs.View) {
	out := describe(r)
	out.Notes = slices.Concat(r.Notes, sv.runner.Hints(r))
	return out, runs.View{Limit: int64(max(s.MaxOutput/2, s.MaxOutput-len(out.PlainText()))), Clean: true}
}

// withOutput reports r with the given part of its output. The steps share the
// limit evenly. With tail, each stream is only that many lines.
func (sv *service) withOutput(s *sdk.Session, r *runs.Record, outputs runs.Outputs, tail *int) *report {
	out, view := sv.annotated(s, r)
	view.Tail = tail
	howToPage := ""
	fill := func(o *outcome, view runs.View, outputs runs.Outputs) {
		shown := view.Show(outputs)
		o.Stdout, o.Stderr, o.Truncated = &shown.Stdout, &shown.Stderr, shown.Truncated()
		if o.Truncated && howToPage == "" {
			howToPage = sv.runner.HowToPage(r.ID, outputs, shown)
		}
	}
	if r.Kind == runs.Recipe {
		fill(&out.outcome, view, outputs)
	}
	for i := range out.Targets {
		share := view
		share.Limit /= int64(len(r.Steps))
		if most := int64(r.Steps[i].MaxOutput); most > 0 {
			share.Limit = min(most, share.Limit)
		}
		fill(&out.Targets[i].outcome, share, r.StepOutputs(outputs, i))
	}
	if howToPage != "" {
		out.Truncated, out.Notes = true, append(out.Notes, howToPage)
	}
	return out
}

// withPage reports r with a page of one stream.
func (sv *service) withPage(s *sdk.Session, r *runs.Record, args runs.LogsArgs) *report {
	out, view := sv.annotated(s, r)
	page := r.Page(args, view)
	out.Paging, out.Truncated = page.Paging, page.More
	if page.Stream == runs.Stdout {
		out.Stdout = &page.Text
	} else {
		out.Stderr = &page.Text
	}
	return out
}
