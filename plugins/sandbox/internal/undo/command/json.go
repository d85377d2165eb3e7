package command

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/lds/lds/internal/reports"
	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

const (
	// A listed step has at most maxListedPaths. One that is shown has all, with about maxShownBytes of diffs.
	maxListedPaths = 20
	maxShownBytes  = 2 << 20
)

type failure struct {
	Error problem `json:"error"`
}

type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func printJSON(out io.Writer, value any) error {
	data, err := sdk.Marshal(value)
	if err == nil {
		// JSON allows some control characters unescaped, which a terminal would obey.
		_, err = fmt.Fprintln(out, escapeControls(string(data)))
	}
	return err
}

func escapeControls(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p project) pathOf(op history.Op) reports.Path {
	return reports.Path{Path: p.shown(op.Path), Action: op.Action(), To: p.shown(op.To)}
}

// stepOf describes step with the first few of its paths.
func (p project) stepOf(step *history.Step) reports.Step {
	described := reports.Step{
		ID: step.ID, Time: step.Time.UTC(), Agent: step.Owner, Tool: step.Tool, Summary: p.summaryOf(step),
		RunID: step.RunID, Worktree: step.Worktree, Unsure: step.Unsure, Undone: "no",
	}
	if undone := p.undone[step.ID]; undone.Partly {
		described.Undone, described.UndoneBy = "partly", undone.By
	} else if undone.By != "" {
		described.Undone, described.UndoneBy = "yes", undone.By
	}
	for _, undone := range step.Undoes {
		described.Undoes = append(described.Undoes, undone.ID)
	}
	for _, op := range step.Ops[:min(len(step.Ops), maxListedPaths)] {
		described.Paths = append(described.Paths, p.pathOf(op))
	}
	described.MorePaths = step.Count() - len(described.Paths)
	return described
}

func (p project) listJSON(steps []*history.Step, damaged []string, more bool) error {
	list := reports.Steps{Warnings: damaged}
	for _, step := range steps {
		list.Steps = append(list.Steps, p.stepOf(step))
		if more {
			list.Next = step.ID
		}
	}
	return printJSON(p.out, list)
}

func (p project) showJSON(step *history.Step) error {
	ops, err := step.Expand(p.ctx, "")
	if err != nil {
		return err
	}
	shown := reports.ShownStep{Step: p.stepOf(step)}
	shown.Paths, shown.MorePaths = nil, 0
	size, masks := 0, p.masksOf(step, ops)
	for _, op := range ops {
		path := p.pathOf(op)
		if shown.Truncated = size > maxShownBytes; !shown.Truncated {
			if path.Diff, err = diffOf(op, unbounded, masks); err != nil {
				path.Diff = fmt.Sprintf("no diff: %v\n", err)
			}
		}
		shown.Paths, size = append(shown.Paths, path), size+len(path.Diff)
	}
	return printJSON(p.out, shown)
}

func (p project) revertJSON(steps []*history.Step, done change.Undone, dryRun bool) error {
	outcome := reports.Revert{DryRun: dryRun, Plan: done.Plan, ID: done.ID}
	for _, step := range steps {
		outcome.Steps = append(outcome.Steps, step.ID)
	}
	outcome.Steps = slices.Compact(outcome.Steps)
	for _, op := range history.Net(done.Ops) {
		outcome.Paths = append(outcome.Paths, p.pathOf(op))
	}
	for _, path := range done.Overwritten {
		outcome.Overwritten = append(outcome.Overwritten, p.shown(path))
	}
	for _, op := range history.Net(done.Unsure) {
		outcome.Unsure = append(outcome.Unsure, p.shown(op.Path))
	}
	for _, left := range done.Left {
		outcome.Left = append(outcome.Left, reports.Left{Path: p.shown(left.Path), Reason: left.Why})
	}
	return printJSON(p.out, outcome)
}
