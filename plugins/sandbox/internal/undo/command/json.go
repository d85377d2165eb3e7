package command

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk"
)

const (
	// A listed step has at most maxListedPaths. One that is shown has all, with about maxShownBytes of diffs.
	maxListedPaths = 20
	maxShownBytes  = 2 << 20
)

type stepJSON struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Agent is empty for a step of the operator's, and of releases that did not note it.
	Agent   string `json:"agent"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	RunID   string `json:"run_id"`
	// Worktree is empty for a step in the main checkout.
	Worktree string `json:"worktree"`
	// Unsure says that some changes may be a person's. They are reverted only if they are named.
	Unsure bool `json:"unsure"`
	// Undone is "no", "partly" or "yes", and UndoneBy the step that did it.
	Undone   string `json:"undone"`
	UndoneBy string `json:"undone_by"`
	// Undoes are the steps that this one took back.
	Undoes    []string   `json:"undoes"`
	Paths     []pathJSON `json:"paths"`
	MorePaths int        `json:"more_paths"`
}

type pathJSON struct {
	// Path starts from the root if it lies there, and is otherwise absolute.
	Path string `json:"path"`
	// Action is created, modified, deleted or moved. The last has a To.
	Action string `json:"action"`
	To     string `json:"to,omitempty"`
	Diff   string `json:"diff,omitempty"`
}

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

func (p project) pathOf(op history.Op) pathJSON {
	return pathJSON{Path: p.shown(op.Path), Action: op.Action(), To: p.shown(op.To)}
}

// stepOf describes step with the first few of its paths.
func (p project) stepOf(step *history.Step) stepJSON {
	described := stepJSON{
		ID: step.ID, Time: step.Time.UTC(), Agent: step.Owner, Tool: step.Tool, Summary: step.Summary,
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
	list := struct {
		Steps []stepJSON `json:"steps"`
		// Next is the --before of the next page, or empty.
		Next     string   `json:"next"`
		Warnings []string `json:"warnings"`
	}{Warnings: damaged}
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
	shown := struct {
		stepJSON
		// Truncated says that the later paths have no diff.
		Truncated bool `json:"truncated"`
	}{stepJSON: p.stepOf(step)}
	shown.Paths, shown.MorePaths = nil, 0
	size := 0
	for _, op := range ops {
		path := p.pathOf(op)
		if shown.Truncated = size > maxShownBytes; !shown.Truncated {
			if path.Diff, err = diffOf(op, unbounded); err != nil {
				path.Diff = fmt.Sprintf("no diff: %v\n", err)
			}
		}
		shown.Paths, size = append(shown.Paths, path), size+len(path.Diff)
	}
	return printJSON(p.out, shown)
}

func (p project) revertJSON(steps []*history.Step, done change.Undone, dryRun bool) error {
	type leftJSON struct {
		Path   string `json:"path"`
		Reason string `json:"reason"`
	}
	outcome := struct {
		DryRun bool `json:"dry_run"`
		// Plan is what --if-plan takes, after a dry run.
		Plan string `json:"plan"`
		// ID is the step that takes the revert back. It is empty if nothing was changed.
		ID string `json:"id"`
		// Steps are the ids of those that are reverted, and Paths what that does to the files.
		Steps []string   `json:"steps"`
		Paths []pathJSON `json:"paths"`
		// Overwritten had been changed again since, and Left stay as they are.
		Overwritten []string   `json:"overwritten"`
		Left        []leftJSON `json:"left"`
		// Unsure may have been changed by a person. Only --if-plan reverts them without their being named.
		Unsure []string `json:"unsure"`
	}{DryRun: dryRun, Plan: done.Plan, ID: done.ID}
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
		outcome.Left = append(outcome.Left, leftJSON{p.shown(left.Path), left.Why})
	}
	return printJSON(p.out, outcome)
}
