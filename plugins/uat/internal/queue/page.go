package queue

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// OneLine makes text fit a line of a listing, where it cannot pass for another line.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// TagList returns the tags for a listing.
func (t *Test) TagList() string { return cmp.Or(OneLine(strings.Join(t.Tags, ", ")), "none") }

// page returns the Markdown that stands beside a test's JSON, for people. It has no passwords.
func (t *Test) page() []byte {
	var m markdown
	public := t.ForReaders()
	if public.State == Results {
		m.result(public)
	} else {
		m.test(public)
	}
	return m.Bytes()
}

type markdown struct{ bytes.Buffer }

func (m *markdown) test(t *Test) {
	fmt.Fprintf(m, "# UAT Test: %s\n\n", OneLine(t.Name))
	m.labels("", "ID", t.ID, "Priority", t.Priority, "Tags", t.TagList(), "URL", t.URL, "Created", string(t.CreatedAt))
	if t.Context != "" {
		fmt.Fprintf(m, "\n## Context\n\n%s\n", t.Context)
	}
	m.WriteString("\n## Test Steps\n")
	for i, step := range t.Steps {
		fmt.Fprintf(m, "\n### Step %d: %s\n", i+1, OneLine(step.Description))
		m.labels("- ", "Action", step.Action, "Target", step.Target, "Value", step.Value)
	}
}

func (m *markdown) result(t *Test) {
	fmt.Fprintf(m, "# UAT Result: %s\n\n", OneLine(t.Name))
	m.labels("", "Result", t.Result.Icon()+" "+t.Result.Upper(), "ID", t.ID, "Duration", t.Duration(), "Completed",
		string(t.CompletedAt))
	fmt.Fprintf(m, "\n## Summary\n\n%s\n", t.Summary)
	if len(t.StepResults) > 0 {
		m.WriteString("\n## Step Results\n")
	}
	for _, r := range t.StepResults {
		if r.Index < 0 || r.Index >= len(t.Steps) { // the file may have been written by hand
			continue
		}
		fmt.Fprintf(m, "\n### %s %s\n", r.Status.Icon(), OneLine(t.Steps[r.Index].Description))
		m.labels("- ", "Actual", r.Actual, "Notes", r.Notes, "Screenshot", r.Screenshot,
			"Console errors", strings.Join(r.ConsoleErrors, "; "), "Failed requests", strings.Join(r.FailedRequests, "; "))
	}
	if len(t.Environment) > 0 {
		m.WriteString("\n## Environment\n\n")
	}
	for _, key := range slices.Sorted(maps.Keys(t.Environment)) {
		m.labels("- ", key, t.Environment[key])
	}
}

// labels writes a line for each pair of label and value, unless the value is empty.
func (m *markdown) labels(prefix string, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fmt.Fprintf(m, "%s**%s:** %s\n", prefix, OneLine(pair[0]), OneLine(pair[1]))
		}
	}
}
