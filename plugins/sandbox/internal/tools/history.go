package tools

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/files/change"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/plugins/sandbox/internal/undo/record"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

type historyArgs struct {
	Path  string `json:"path,omitempty" desc:"The file or folder whose steps to list; default: all"`
	Limit int    `json:"limit" default:"100" min:"1" desc:"The most steps to list, newest first"`
	inDir
}

type historyEntry struct {
	ID        string `json:"id"`
	Path      string `json:"path"`
	Timestamp int64  `json:"timestamp"`
	// Size is that of the content before the change.
	Size   int64  `json:"size"`
	Tool   string `json:"tool"`
	Action string `json:"action"`
	To     string `json:"to,omitempty"`
	// Summary tells of a run, and OtherPaths counts what else the step changed.
	Summary    string `json:"summary,omitempty"`
	OtherPaths int    `json:"other_paths,omitempty"`
	// More is set on the last entry if the limit left out older ones.
	More bool `json:"more,omitempty"`
}

func (e historyEntry) line() string {
	age := time.Since(time.Unix(e.Timestamp, 0)).Round(time.Second)
	what := strings.TrimSpace(e.Tool + " " + e.Summary)
	line := fmt.Sprintf("%s %s ago %s: %s %s", e.ID, age, what, e.Action, oneLine(e.Path))
	if e.To != "" {
		line += " to " + oneLine(e.To)
	}
	if e.OtherPaths > 0 {
		line += fmt.Sprintf(" and %d more", e.OtherPaths)
	}
	return line
}

type historyList []historyEntry

func (list historyList) PlainText() string {
	if len(list) == 0 {
		return "no changes are recorded there"
	}
	var out strings.Builder
	for _, e := range list {
		out.WriteString(e.line() + "\n")
		if e.More {
			out.WriteString("[there are older steps; raise limit]\n")
		}
	}
	return out.String()
}

func sandboxHistory() sdk.Tool {
	return sdk.Tool{
		Name:        "sandbox_history",
		Description: "List the edits and runs that can be undone.",
		Effect:      sdk.Read,
		Lean:        true,
		More:        "Lower limit, or give a path.",
		Handler:     handle(listHistory),
	}
}

// openHistory returns a View of subjects. That of the root takes in the worktrees
// that have been removed from it, whose files can be had back there.
func (c call) openHistory(subjects []string) (view *history.View, removed []string) {
	view = record.OpenHistory(c.ctx, c.session, subjects...)
	if !slices.ContainsFunc(subjects, func(path string) bool { return path == c.session.Root || !exists(path) }) {
		return view, nil
	}
	return view, view.WithWorktrees(func(_ string, removed bool) bool { return removed })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// withWorktrees returns the root and the agent's own worktrees.
func (c call) withWorktrees() []string {
	return append([]string{c.session.Root}, record.OwnWorktrees(c.session)...)
}

func listHistory(c call, in historyArgs) (sdk.Noted, error) {
	list, damaged, err := c.steps(in)
	return sdk.Noted{Value: list, Note: strings.Join(damaged[:min(len(damaged), 10)], "\n")}, err
}

// steps returns the newest steps that in asks for, and a message for each damaged one.
func (c call) steps(in historyArgs) (list historyList, damaged []string, err error) {
	subjects, err := change.Subjects(c.Place, in.Path)
	if err != nil {
		return nil, nil, err
	}
	wantsAll := in.Path == "" && c.Dir == c.session.Root
	if wantsAll {
		subjects = c.withWorktrees()
	}
	view, removed := c.openHistory(subjects)
	defer view.Close()
	if wantsAll {
		subjects = append(subjects, removed...)
	}
	sought := subjects
	if wantsAll {
		sought = nil
	}
	for step, err := range view.Steps("", sought...) {
		if history.IsDamaged(err) {
			damaged = append(damaged, err.Error())
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		subject := "/"
		if i := slices.IndexFunc(subjects, step.Concerns); i >= 0 {
			subject = subjects[i]
		} else if !wantsAll || !step.BelongsTo(c.session.Root) {
			continue
		}
		if len(list) == in.Limit {
			list[in.Limit-1].More = true
			break
		}
		list = append(list, c.describeStep(step, subject))
	}
	return list, damaged, nil
}

func (c call) describeStep(step *history.Step, subject string) historyEntry {
	op, size := step.Main(subject)
	entry := historyEntry{
		ID: step.ID, Path: c.Shown(op.Path), Timestamp: step.Time.Unix(), Size: size,
		Tool: step.Tool, Action: op.Action(), To: c.Shown(op.To), Summary: step.Summary,
	}
	if step.OfProgram {
		entry.Path = c.shownUnlessHidden(op.Path)
	}
	for _, other := range step.Ops {
		makesFolder := other.Before.Kind == history.Absent && other.After.Kind == history.Folder
		if !makesFolder && other.Path != op.To && !roots.Within(other.Path, op.Path) {
			entry.OtherPaths++
		}
	}
	return entry
}

// shownUnlessHidden is Shown for a path that a program may have changed.
func (c call) shownUnlessHidden(path string) string {
	base := c.session.Root
	if !roots.Within(base, path) {
		base = history.Top(c.session, path)
	}
	if top, err := c.Scope.Resolve(base, files.Read); err != nil || top.Hides(path) {
		return "(a hidden path)"
	}
	return c.Shown(path)
}
