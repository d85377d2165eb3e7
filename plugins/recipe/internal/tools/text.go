package tools

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lds/lds/internal/runs"
)

// PlainText returns the output as a terminal shows it, and then a line with the verdict.
func (out *report) PlainText() string {
	parts := []string{out.output()}
	for _, target := range out.Targets {
		if len(out.Targets) > 1 && target.output() != "" {
			parts = append(parts, "== "+target.Name+" ==")
		}
		parts = append(parts, target.output())
	}
	if verdict := out.verdict(); verdict != "" {
		parts = append(parts, "["+verdict+"]")
	}
	return runs.JoinLines(append(parts, out.PagingLine(), out.Lines(), strings.Join(out.Notes, "\n"))...)
}

// verdict is empty for a run of one step that is still going.
func (out *report) verdict() string {
	switch {
	case len(out.Targets) > 1:
		return out.Summary
	case out.ExitCode == nil:
		return ""
	case len(out.Targets) == 1 && out.Targets[0].NoTestsRan:
		return "not passed: no test ran"
	case len(out.Targets) == 1 && *out.ExitCode == 0:
		return "passed"
	}
	return runs.Status(out.State, *out.ExitCode)
}

func (o *outcome) output() string {
	return runs.JoinStreams(*cmp.Or(o.Stdout, new(string)), *cmp.Or(o.Stderr, new(string)))
}

// A reportList is the list of an agent's runs, without their output.
type reportList []*report

// PlainText returns a line for each run.
func (list reportList) PlainText() string {
	var text strings.Builder
	for _, r := range list {
		status := runs.Status(r.State, *cmp.Or(r.ExitCode, new(int)))
		fmt.Fprintf(&text, "%s  %s  %s\n", r.ID, status, cmp.Or(r.Recipe, r.Tool))
	}
	return cmp.Or(text.String(), "You have no runs.")
}
