package tools

import (
	"slices"
	"strings"

	"github.com/lds/lds/internal/runs"
	"github.com/lds/lds/sdk"
)

// A result is a run as the agent sees it.
type result struct {
	ID    string     `json:"id"`
	State runs.State `json:"state"`
	// ExitCode is absent until there is one.
	ExitCode  *int   `json:"exit_code,omitempty"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	Truncated bool   `json:"truncated,omitempty"`
	// Matched comes with wait_for, and URL with publish.
	Matched *bool  `json:"matched,omitempty"`
	URL     string `json:"url,omitempty"`
	runs.Paging
	sdk.Changes
	Notes []string `json:"notes,omitempty"`

	// fromRun marks the result of the call that began the run.
	fromRun bool
}

// describe reports all of r but its output.
func (sv *service) describe(r *runs.Record) *result {
	out := &result{
		ID: r.ID, State: r.State, ExitCode: r.ExitCode(), Matched: r.Matched, Changes: r.Changes,
		Notes: slices.Concat(r.Notes, sv.runner.Hints(r)),
	}
	if r.State == runs.Running {
		out.URL, out.ExitCode = r.URL, r.LingeringExitCode()
	}
	return out
}

// view returns a View that leaves room in the session's limit for the rest of out.
func (out *result) view(s *sdk.Session) runs.View {
	return runs.View{Limit: int64(max(s.MaxOutput/2, s.MaxOutput-len(out.PlainText()))), Clean: true}
}

// showNew reports r with the output that the caller has not seen. With tail, it
// shows the last lines of all the output.
func (sv *service) showNew(s *sdk.Session, r *runs.Record, tail *int) *result {
	out := sv.describe(r)
	outputs, view := r.TakeNew(s), out.view(s)
	if tail != nil {
		outputs, view.Tail = outputs.FromStart(), tail
	}
	shown := view.Show(outputs)
	out.Stdout, out.Stderr, out.Truncated = shown.Stdout, shown.Stderr, shown.Truncated()
	if r.Terminal {
		out.Stdout = strings.ReplaceAll(out.Stdout, "\r\n", "\n")
	}
	if out.Truncated {
		out.Notes = append(out.Notes, sv.runner.HowToPage(r.ID, outputs, shown))
	}
	if outputs.Size() == 0 && outputs.End() != (runs.Position{}) {
		out.Notes = append(out.Notes, "No new output. For earlier output, give shell_logs a tail or an offset.")
	}
	return out
}

// showPage reports r with a page of one stream.
func (sv *service) showPage(s *sdk.Session, r *runs.Record, args runs.LogsArgs) *result {
	out := sv.describe(r)
	page := r.Page(args, out.view(s))
	out.Paging, out.Truncated = page.Paging, page.More
	if page.Stream == runs.Stdout {
		out.Stdout = page.Text
	} else {
		out.Stderr = page.Text
	}
	return out
}

// PlainText returns the output as a terminal shows it, and then how the run
// stands. As in a terminal, a command that prints and succeeds gets no more than its output.
func (out *result) PlainText() string {
	output := runs.JoinStreams(out.Stdout, out.Stderr)
	parts := []string{output}
	if out.ExitCode != nil && (*out.ExitCode != 0 || output == "" || !out.fromRun) {
		state := out.State
		if state == runs.Running {
			state = runs.Finished // the command has, and only what it started goes on
		}
		parts = append(parts, "["+runs.Status(state, *out.ExitCode)+"]")
	}
	if out.URL != "" {
		parts = append(parts, "url: "+out.URL)
	}
	return runs.JoinLines(append(parts, out.PagingLine(), out.Lines(), strings.Join(out.Notes, "\n"))...)
}
